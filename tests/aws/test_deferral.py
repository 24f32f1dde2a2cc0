"""An attempt begins without a write to any index, and is seen and recovered all the same."""

import pytest

from tests.aws.steps import submit
from tests.worlds.receiver import Crash

PATH = "/schedules/report"


@pytest.fixture
def during_the_run(calm):
    """Calls a function while an hourly schedule's job is packed, and gives what it returned."""
    calm.put(PATH, action="chat/send", cron="0 * * * *", payload="old")

    def run(look, answer=200):
        seen = []

        def receive(call):
            assert calm.table.item(f"job/default/{call.job_id}") is None
            seen.append(look(call.job_id))
            return answer

        calm.receiver.answers = [receive]
        calm.advance("1h")
        return seen[0]

    return run


def statuses(cloud):
    return [job["status"] for job in cloud.items("/jobs")]


def test_a_packed_job_can_be_read_by_id(calm, during_the_run):
    job = during_the_run(calm.job)
    assert (job["status"], job["payload"], len(job["attempts"])) == ("running", "old", 1)
    assert statuses(calm) == ["succeeded"]


@pytest.mark.parametrize(
    "query", ["", "status=running", "scheduleId=report", "scheduleId=report&status=running"]
)
def test_a_packed_job_is_listed(calm, during_the_run, query):
    listed = during_the_run(lambda _: calm.get(f"/jobs?{query}")["items"])
    assert [job["status"] for job in listed] == ["running"]


def test_a_packed_job_can_be_aborted(calm, during_the_run):
    during_the_run(lambda id: calm.post(f"/jobs/{id}/abort"))
    assert statuses(calm) == ["cancelled"]


def test_a_packed_job_cannot_be_erased(calm, during_the_run):
    assert during_the_run(lambda id: calm.call("DELETE", f"/jobs/{id}").status) == 409


def test_a_packed_job_keeps_its_payload_through_an_edit(calm, during_the_run):
    during_the_run(lambda _: calm.put(PATH, action="chat/send", cron="0 * * * *", payload="new"))
    assert [(job["status"], job["payload"]) for job in calm.items("/jobs")] == [
        ("succeeded", "old")
    ]


def test_a_packed_job_outlives_its_schedule(calm, during_the_run):
    during_the_run(lambda _: calm.delete(PATH))
    assert statuses(calm) == ["succeeded"]


def test_a_packed_job_counts_for_overlap(calm, during_the_run):
    assert during_the_run(lambda _: calm.post(f"{PATH}/run")["status"]) == "skipped"


def test_a_packed_job_is_repeated_at_its_deadline_after_a_crash(calm, during_the_run):
    during_the_run(lambda _: None, answer=Crash)
    calm.advance("5m")
    first, second = calm.receiver.calls
    assert (second.job_id, second.attempt) == (first.job_id, 1)
    assert 60_000 <= second.at - first.at <= 120_000
    assert statuses(calm) == ["succeeded"]


def test_an_occurrence_that_meets_a_packed_job_is_skipped(calm):
    calm.put(PATH, action="chat/send", every="10s")
    calm.advance("5m")
    calm.receiver.answers = [Crash]
    calm.advance("20s")
    assert statuses(calm)[:2] == ["skipped", "running"]


def test_a_running_one_shot_is_listed_as_running_and_not_as_pending(calm):
    def lists(_):
        seen.extend(len(calm.items(f"/jobs?status={each}")) for each in ("running", "pending"))

    seen, calm.receiver.answers = [], [lists]
    submit(calm)
    calm.advance()
    assert seen == [1, 0]


def test_a_tick_files_a_long_attempt_so_that_it_is_no_backlog(calm):
    calm.action(timeoutSeconds=800)
    calm.receiver.answers = [Crash]
    job_id = submit(calm)
    calm.advance("2m")
    assert calm.table.item(f"job/default/{job_id}")["lane"]["S"].startswith("running")
