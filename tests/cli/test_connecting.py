"""Where a command connects: --path, --url and --agent."""

import stat

import pytest

from tests.worlds.live import live_server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with live_server(tmp_path_factory.mktemp("served")) as server:
        yield server


def test_only_init_creates_a_store(terminal, tmp_path):
    assert "duetime init" in terminal.error("run system echo")
    assert not list(tmp_path.iterdir())
    assert "Created" in terminal("init --path a/b")
    assert "already" in terminal("--path a/b init")
    assert "Not a directory" in terminal.error("init --path a/b/.duetime/schedule.sqlite")


@pytest.mark.parametrize("line", ["--path a job list", "job --path a list", "job list --path=a"])
def test_a_connection_option_may_stand_anywhere_and_wins_over_the_environment(
    terminal, monkeypatch, line
):
    monkeypatch.setenv("DUETIME_URL", "not-even-a-url")
    terminal("init --path a")
    terminal("--path a run system echo")
    assert "system/echo" in terminal(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--path a job list --agent b", "keep one"),
        ("--path a job list --path b", "given twice"),
        ("job list --path ''", "empty"),
        ("job list --tenant ''", "empty"),
        ("job list --agent nobody", "no agent 'nobody'"),
        ("job list --url https://duetime.example", "DUETIME_API_KEY"),
        ("--url https://duetime.example serve", "not a URL"),
        ("serve --handler send=app:send", "not an action"),
        ("serve --handler chat/send", "NAME=VALUE"),
    ],
)
def test_an_unclear_connection_is_refused(terminal, line, cause):
    assert cause in terminal.error(line)


def test_a_job_added_where_no_server_is_up_says_so(terminal):
    terminal("init")
    assert "No server is running" in terminal.run("run system echo").stderr
    assert "no server is running" in terminal.error("run system echo --wait")


def test_a_server_runs_a_job_added_to_its_folder(terminal, tmp_path):
    with live_server(tmp_path):
        result = terminal.run("run system echo --wait")
    assert (result.exit_code, result.stderr) == (0, "")


def test_an_agent_keeps_its_own_key_from_others(terminal, server, tmp_path, monkeypatch):
    key = server.installation.operator_key
    monkeypatch.setenv("DUETIME_API_KEY", key)
    terminal(f"agent add prod --url {server.url}/")
    monkeypatch.setenv("DUETIME_API_KEY", "meant-for-another-host")
    assert "succeeded" in terminal("--agent prod run system echo --wait")
    assert key not in terminal("agent list") + terminal("agent list --json")
    saved = tmp_path / "config/duetime/agents.json"
    assert [stat.S_IMODE(p.stat().st_mode) for p in (saved, saved.parent)] == [0o600, 0o700]
    terminal("agent delete prod")
    assert key not in saved.read_text()


def test_an_agent_does_not_take_the_key_of_another_url(terminal, monkeypatch):
    monkeypatch.setenv("DUETIME_URL", "https://prod.example")
    monkeypatch.setenv("DUETIME_API_KEY", "the-key-of-production")
    assert "needs its API key" in terminal.error("agent add test --url https://test.example")


def test_a_saved_folder_works_from_anywhere(terminal, tmp_path, monkeypatch):
    terminal("init --path a")
    terminal("agent add home --path a")
    monkeypatch.chdir(tmp_path / "config")
    assert "No jobs yet" in terminal("job list --agent home")
