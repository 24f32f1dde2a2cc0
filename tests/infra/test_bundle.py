"""The recipe for Lambda's bundle, followed for this machine so that the result can be run."""

import os
import subprocess
import sys
from contextlib import ExitStack
from importlib.metadata import distributions
from pathlib import Path
from unittest.mock import patch

import pytest

from duetime.cdk import bundle
from tests.infra.stacks import FUNCTIONS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    with patch.dict(os.environ, UV_PYTHON_DOWNLOADS="never"), ExitStack() as exits:
        exits.callback(os.umask, os.umask(0o077))
        bundle.build_for_this_machine(folder)
    for path in folder.rglob("*.py"):
        os.utime(path, (315_532_800, 315_532_800))  # As the zip does.
    return folder


def run(folder, code, environment=()):
    """With nothing on the path but the bundle and the standard library, as on Lambda."""
    command = [sys.executable, "-S", "-E", "-B", "-v", "-c", code]
    environment = {k: v for k, v in os.environ.items() if k.startswith("AWS_")} | dict(environment)
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr.partition("Traceback")[2][:3000]
    return done


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_handler_imports_from_the_bundles_bytecode_alone(folder, plain, name):
    environment = {
        key: value if isinstance(value, str) else "https://deployed.example"
        for key, value in plain.environment(name).items()
    }
    loaded = run(folder, f"from functions.{name} import handler", environment).stderr.splitlines()
    ours = [
        line for line in loaded if line.startswith("# code object from") and str(folder) in line
    ]
    assert len(ours) > 100
    assert [line for line in ours if ".pyc" not in line] == []


def test_what_handlers_load_only_later_is_there_too(folder):
    code = """
import duetime.console.site, duetime.api.openapi as openapi, duetime.api.routes as routes
print(len(openapi.document(routes.ROUTES)["paths"]))"""
    assert int(run(folder, code).stdout) > 0


def test_lambda_can_read_it_whatever_the_umask(folder):
    assert [path for path in folder.rglob("*") if not path.stat().st_mode & 0o004] == []


def test_time_zones_need_no_system_database(folder):
    code = "import zoneinfo; print(zoneinfo.ZoneInfo('Asia/Tokyo'))"
    assert run(folder, code, {"PYTHONTZPATH": ""}).stdout.strip() == "Asia/Tokyo"


def test_it_holds_the_pinned_versions_of_only_what_lambda_needs(folder):
    lines = (Path(__file__).parents[2] / "constraints.txt").read_text().splitlines()
    held = {
        each.name.lower().replace("_", "-"): each.version
        for each in distributions(path=[str(folder)])
    }
    assert {f"{n}=={version}" for n, version in held.items()} <= {s.split()[0] for s in lines}
    assert not held.keys() & {"aws-cdk-lib", "moto", "rich", "typer", "uvloop"}
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 250_000_000


def test_the_consoles_pages_are_in_it(folder):
    console = Path(__file__).parents[2] / "shared/duetime/console"
    files = [p.relative_to(console) for p in console.rglob("*.*") if p.suffix != ".pyc"]
    assert files
    assert [path for path in files if not (folder / "duetime/console" / path).exists()] == []


def test_a_machine_without_lambdas_python_is_warned_and_goes_on(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    bundle.compile_bytecode(tmp_path, "3.99")
    assert "cold starts will be slower. Install Python 3.99" in capfd.readouterr().err
