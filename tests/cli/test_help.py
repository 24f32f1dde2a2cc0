import re
import shlex
import subprocess
import sys

import pytest
import typer

from duetime.cli.main import COMMANDS, app
from tests.docs.pages import PAGES, blocks
from tests.worlds.live import BIN, environment

ROOT = typer.main.get_command(app)
LINES = [
    f"{name} {each}".strip()
    for name in COMMANDS
    for each in ["", *getattr(ROOT.get_command(None, name), "commands", ())]
]


def parse(line):
    """Raises if the command line would be refused. It runs nothing."""
    command, context, words = ROOT, None, shlex.split(line)
    while hasattr(command, "commands"):
        context = typer.Context(command, context)
        _, (name, *words), _ = command.make_parser(context).parse_args(words)
        command = command.get_command(context, name)
    return command.make_context(name, words)


@pytest.mark.parametrize("line", LINES)
def test_help_fits_the_terminal_and_has_examples_that_parse(terminal, line):
    text = terminal(f"{line} --help")
    assert max(map(len, text.splitlines())) <= 80
    examples = re.findall(rf"^  \$ duetime ({line}[^>\n]*)", text, re.M)
    assert examples
    for example in examples:
        parse(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_name_only_commands_and_options_that_exist(page):
    shown = "".join(code for language, code in blocks(page) if language in ("sh", "console"))
    lines = re.findall(r"(?:^|\$ |\$\()duetime ([^<>#|)\n]*)", shown.replace("\\\n", ""), re.M)
    assert all(parse(line) for line in lines if not re.search("--help|--version", line))


def test_the_first_help_loads_no_models_and_no_server():
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
        "from duetime.cli.main import app; app(['--help'])"
    )
    words = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "Commands:" in words
    assert not {"pydantic", "rich", "aiohttp", "urllib3", "boto3"} & {*words}


def test_the_version_is_the_packages(terminal):
    assert re.fullmatch(r"duetime \d+\.\d+\.\d+\n", terminal("--version"))


def test_a_misspelt_command_gets_a_suggestion(terminal):
    assert "Did you mean 'schedule'" in terminal.error("schedules list")


@pytest.mark.parametrize(
    ("typed", "offered"), [("sch", "schedule"), ("job list --sta", "--status")]
)
def test_the_shell_completes_commands_and_options(tmp_path, typed, offered):
    asking = {"COMP_WORDS": f"duetime {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = environment(tmp_path, _DUETIME_COMPLETE="complete_bash", **asking)
    assert subprocess.check_output([BIN / "duetime"], env=env, text=True).split() == [offered]
