import json
import shlex
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from duetime.cli.main import app
from duetime.client.transport import InProcess


class Terminal:
    """Calling it runs a command that must succeed, and gives its standard output."""

    def run(self, line, input=None):
        return CliRunner().invoke(app, shlex.split(line), input, catch_exceptions=False)

    def __call__(self, line, input=None):
        result = self.run(line, input)
        assert result.exit_code == 0, result.output
        return result.stdout

    def data(self, line):
        return json.loads(self(f"--json {line}"))["data"]

    def error(self, line, input=None):
        result = self.run(line, input)
        assert (result.exit_code != 0, result.stdout) == (True, ""), result.output
        return result.stderr


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    """In a scratch folder, 80 columns wide."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return Terminal()


@pytest.fixture
def duetime(terminal, local, monkeypatch):
    """Connected to the `local` world, whose clock moves on whenever a command waits."""
    local.action()
    transport = InProcess(local.handle, lambda: None)
    monkeypatch.setattr("duetime.client.client.Http", lambda url, timeout: transport)
    clock = SimpleNamespace(sleep=lambda seconds: local.advance("1m"))
    monkeypatch.setattr("duetime.client.jobs.time", clock)
    monkeypatch.setenv("DUETIME_URL", "https://duetime.example")
    monkeypatch.setenv("DUETIME_API_KEY", local.key)
    return terminal
