"""Runs the README and the reference pages beside a server that calls no target.

In a `console` block each line that starts with `$ ` must succeed. A block that starts with
`# NAME.yaml` or `# NAME.py` is saved under that name. Then the other `python` blocks run,
as one program.
"""

import re
import shlex
import subprocess
import sys

import pytest

from duetime.api.openapi import document
from duetime.api.routes import ROUTES
from duetime.cli.main import COMMANDS
from duetime.core.settings import Settings
from tests.docs.pages import PAGES, ROOT, blocks, prose
from tests.worlds.live import environment, live_server

API = (ROOT / "docs/http-api.md").read_text("utf-8")
FILE_NAME = re.compile(r"# (\S+\.(?:yaml|py))\n").match
RUN = ["README.md", "docs/tutorial.md", "docs/cli.md", "docs/client.md", "docs/http-api.md"]
RUN += [
    "docs/run-python-functions.md",
    "docs/reminders-and-debouncing.md",
    "docs/test-your-jobs.md",
    "docs/limit-calls-to-a-receiver.md",
]


def shell_script(page):
    for language, code in blocks(page):
        if language == "console":
            yield from re.findall(r"^\$ ((?:.*\\\n)*.*)", code, re.M)
        elif named := FILE_NAME(code):
            yield f"printf %s {shlex.quote(code)} > {named[1]}"


@pytest.mark.parametrize("name", RUN)
def test_the_pages_examples_run(name, tmp_path):
    shell = "\n".join(shell_script(ROOT / name))
    programs = [code for language, code in blocks(ROOT / name) if language == "python"]
    python = "\n".join(code for code in programs if not FILE_NAME(code))
    assert shell or python
    (tmp_path / ".venv").symlink_to(sys.prefix)
    (tmp_path / ".curlrc").write_text("fail\n")
    with live_server(tmp_path) as server:
        for program, code in ((["bash", "-exo", "pipefail"], shell), ([sys.executable], python)):
            code = re.sub(r"(http://)?(127\.0\.0\.1|localhost):5314", server.url, code)
            subprocess.run(
                [*program, "-c", code],
                cwd=tmp_path,
                env=environment(tmp_path),
                check=True,
                timeout=180,
            )


def test_the_api_reference_has_every_route_and_setting():
    rows = re.findall(r"^\| `([A-Z, ]+) (/\S*)` \| (\w+)", re.sub(r"\{\w+\}", "*", API), re.M)
    listed = {(method, path, role) for verbs, path, role in rows for method in verbs.split(", ")}
    assert listed == {(r.method, re.sub(r"<\w+>", "*", r.path), r.role) for r in ROUTES}
    assert all(f"`{field.validation_alias}`" in API for field in Settings.model_fields.values())


def test_every_error_code_is_in_the_reference_and_in_openapi():
    parts = ("api", "aws", "core", "service")
    files = [file for part in parts for file in ROOT.glob(f"shared/duetime/{part}/**/*.py")]
    source = "".join(file.read_text("utf-8") for file in files)
    codes = re.findall(r'\bcode(?:=| = (?:\d+, )?)"([A-Z_]+)"', source)
    described = str(document(ROUTES))
    assert [code for code in codes if f"`{code}`" not in API or code not in described] == []


def test_the_cli_reference_has_every_command():
    page = (ROOT / "docs/cli.md").read_text("utf-8")
    assert [name for name in COMMANDS if f"| `{name}" not in page] == []


def links(page):
    """Each link within the project, as the file and the anchor that it leads to."""
    for target, anchor in re.findall(r"]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / (target or page.name)).resolve(), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_no_link_between_pages_is_broken():
    broken = [
        (page.name, target.name, anchor)
        for page in [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert {*others} - {target for target, _ in links(readme)} == set()
