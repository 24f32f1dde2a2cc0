"""Whatever is typed or put in a file, a command works or says why not, without a traceback."""

import re
import shlex

import pytest

from tests.cli.conftest import duetime, terminal  # noqa: F401
from tests.cli.test_help import LINES

# \udcff is how a byte that is not UTF-8 arrives from a shell.
WORDS = ["", "-1", "nan", "9" * 5000, "\udcff", "\x1b[2J[/b]", "[" * 5000, '{"a": 1e999}', "@"]
# These would start a server, or reach one.
OUT_OF_BOUNDS = re.compile(r"\b(serve|demo|init|agent)\b|--(url|path|help)\b")
SCHEDULE = "schedules:\n  s:\n    action: chat/send\n    every: 1h\n    "
FILES = [
    *("[]", "1", "\0", "schedules: 1", "schedules: [a]", "schedules: {s: 1}", "actions: {a/b: }"),
    *("actions: {a/b: {target: [1]}}", "actions: {a/b: {target: {type: [1], headers: 1}}}"),
    *("a: 1\n---\nb: 2", "%YAML 9.9\n---\n", "%YAML 1.3\n---\n{}", "? [a]\n: b", "*a", "<<: 1"),
    *(SCHEDULE + f"payload: {value}" for value in ("1.0e+999", '"\\UFFFFFFFF"', '"\\U00110000"')),
    SCHEDULE + "payload: " + "[" * 3000,
    SCHEDULE + "maxRuns: " + "9" * 5000,
    SCHEDULE + "payload: " + "x" * 300_000,
    SCHEDULE + "payload: !!python/object/apply:print [1]",
    SCHEDULE
    + "payload: [&a0 [1, 1]"
    + "".join(f", &a{n + 1} [*a{n}, *a{n}]" for n in range(40))
    + "]",
]


def outcome(terminal, words):  # noqa: F811
    result = terminal.run(shlex.join(words), input="")
    assert result.exit_code == 0 or 10 < len(result.stderr) < 12_000, words
    assert "\x1b" not in result.output, words
    return result


@pytest.mark.parametrize("line", [line for line in LINES if not OUT_OF_BOUNDS.search(line)])
def test_any_word_in_any_place_of_a_command(duetime, line):  # noqa: F811
    manual = duetime(f"{line} --help")
    example = re.search(rf"^  \$ duetime ({line}[^>|\n]*)", manual, re.M)[1]
    sound = [word for word in shlex.split(example) if word != "--wait"]
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+) [A-Z<\[]", manual, re.M)
    places = [n for n in range(len(line.split()), len(sound)) if not sound[n].startswith("--")]
    assert not OUT_OF_BOUNDS.search(example)
    for word in WORDS:
        for n in places:
            outcome(duetime, [*sound[:n], word, *sound[n + 1 :]])
        for option in (option for option in options if not OUT_OF_BOUNDS.search(option)):
            at = sound.index(option) if option in sound else len(sound)
            outcome(duetime, [*sound[:at], f"{option}={word}", *sound[at + 2 :]])


@pytest.mark.parametrize("text", FILES, ids=range(len(FILES)))
def test_a_bad_file_is_refused_and_changes_nothing(duetime, local, tmp_path, text):  # noqa: F811
    (tmp_path / "d.yaml").write_text(text)
    assert "d.yaml" in outcome(duetime, ["apply", "d.yaml"]).stderr
    assert local.items("/schedules") == []
