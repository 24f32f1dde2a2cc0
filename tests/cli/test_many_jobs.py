"""Naming, moving and erasing jobs, one at a time and by filters."""

import pytest


@pytest.fixture
def statuses(duetime, local):
    """Three jobs tagged `a` and one tagged `b`. Of those tagged `a`, the first has failed."""
    local.receiver.answers = [400]
    for flags in ("--job-tag a", *["--job-tag a --delay 1h"] * 2, "--job-tag b --delay 1h"):
        duetime(f"run chat send {flags}")
    local.advance("1s")
    return lambda: [job["status"] for job in local.items("/jobs")][::-1]


def test_job_options_leave_their_names_to_the_payload(duetime, local):
    own = "--job-key k --job-tag a --job-tag b --job-expire-after 1h --job-timezone Asia/Tokyo"
    free = "--key 1 --tag 2 --timezone 3 --job-id 4"
    first = duetime.data(f"run chat send --time 2027-03-02T09:00 {own} {free}")["jobId"]
    assert duetime.data("run chat send --job-key k --job-if-pending keep")["jobId"] == first
    job = duetime.data(f"job info {first}")
    assert job["payload"] == {"key": "1", "tag": "2", "timezone": "3", "jobId": "4"}
    assert (job["runAt"], job["tags"]) == ("2027-03-02T00:00:00Z", ["a", "b"])
    assert "--job-timezone" in duetime.error("run chat send --time 2027-03-02T09:00 --timezone UTC")


def test_a_job_is_moved_and_then_erased(duetime, local):
    job_id = duetime.data("run chat send --text hi --delay 1h --job-tag a")["jobId"]
    job = duetime.data(f"job set {job_id} --delay 2h --unset tag")
    assert (job["runAt"], job["tags"]) == ("2027-03-01T10:00:00Z", [])
    assert job["payload"] == {"text": "hi"}
    duetime(f"job delete {job_id}")
    assert local.items("/jobs") == []


def test_filters_change_only_the_jobs_that_match(duetime, statuses):
    assert duetime("job cancel --tag a --dry-run") == "Found 3 jobs, of which 2 can be cancelled.\n"
    assert duetime("job cancel --tag a --yes") == "Cancelled 2 jobs\n"
    assert statuses() == ["failed", "cancelled", "cancelled", "pending"]
    assert duetime.data("job retry --status failed --action chat/send -y")["changed"] == 1
    assert duetime("job delete --tag a --yes") == "Erased 3 jobs\n"
    assert statuses() == ["pending"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("job delete --tag a", "Found 3 jobs, of which 3 can be erased. Give --yes"),
        ("job delete --yes", "give either"),
        ("job delete '' --tag a --yes", "give either"),
        ("job delete --tag '' --status pending --yes", "tag"),
        ("job delete --tag a --tag b --yes", "given twice"),
        ("job delete sched_1 --dry-run", "--dry-run counts"),
        ("job retry --status failed --wait --yes", "--wait follows one job"),
        ("job list --tag ''", "tag is empty"),
    ],
)
def test_an_unclear_or_unconfirmed_command_changes_nothing(duetime, statuses, line, cause):
    assert cause in duetime.error(line)
    assert statuses() == ["failed", "pending", "pending", "pending"]


@pytest.mark.parametrize(("answer", "left"), [("y", 1), ("n", 4), ("", 4)])
def test_a_terminal_is_asked_first(duetime, statuses, monkeypatch, answer, left):
    monkeypatch.setattr("typer.testing._NamedTextIOWrapper.isatty", lambda _: True)
    assert "3 can be erased" in duetime.run("job delete --tag a", f"{answer}\n").stderr
    assert len(statuses()) == left


def test_a_job_between_attempts_is_shown_as_retrying(duetime, local):
    local.receiver.default = 500
    job_id = duetime.data("run chat send")["jobId"]
    local.advance("1s")
    assert "retrying" in duetime("job list --status retrying")
    assert "Next attempt" in duetime(f"job info {job_id}")
