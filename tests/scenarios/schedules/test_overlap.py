"""An occurrence comes while the last job is unfinished."""

import pytest

LONG_RETRY = {"delaySeconds": 150}


@pytest.mark.parametrize(
    ("overlap", "statuses"),
    [
        ("allow", ["running", "running", "running"]),
        ("skip", ["running", "skipped", "skipped"]),
        ("wait", ["running", "skipped", "pending"]),
        ("queue", ["running", "pending", "pending"]),
        ("replace", ["cancelled", "cancelled", "running"]),
    ],
)
def test_each_policy_with_a_job_that_outlasts_two_occurrences(world, report, overlap, statuses):
    report.put_slow(every="1m", overlap=overlap)
    world.advance("3m")
    jobs = report.jobs()
    assert [job["status"] for job in jobs] == statuses
    dropped = [job for job in jobs if job["status"] in ("skipped", "cancelled")]
    assert all(f"overlap: {overlap}" in job["error"] for job in dropped)


def test_the_job_that_waits_starts_as_soon_as_the_last_ends(world, report):
    report.put_slow(every="1m", overlap="wait")
    world.advance("3m 20s")
    report.finish()
    assert (report.occurrences, report.delivered) == (["08:01", "08:03"], ["08:01", "08:03:20"])


def test_a_queue_runs_in_order_even_after_the_end(world, report):
    report.put_slow(every="1m", overlap="queue", maxRuns=3)
    world.advance("4m")
    assert report["status"] == "completed"
    report.finish()
    assert report.occurrences == ["08:01", "08:02"]
    report.finish()
    assert report.occurrences == ["08:01", "08:02", "08:03"]


def test_a_queue_moves_past_a_cancelled_and_an_aborted_job(world, report):
    report.put_slow(every="1m", overlap="queue")
    world.advance("3m")
    first, second, _ = report.jobs()
    world.post(f"/jobs/{second['jobId']}/cancel")
    world.post(f"/jobs/{first['jobId']}/abort")
    world.advance()
    assert report.occurrences == ["08:01", "08:03"]


def test_a_queue_holds_a_thousand(local, local_report):
    local_report.put_slow(every="1s", overlap="queue")
    local.advance("1002s")
    (skipped,) = local_report.jobs("skipped")
    assert skipped["error"] == "1,000 jobs were waiting already"


def test_a_replaced_jobs_late_result_is_refused(world, report):
    report.put_slow(every="1m", overlap="replace")
    world.advance("2m")
    assert report.finish(0).status == 409
    assert report.statuses == ["cancelled", "running"]


@pytest.mark.parametrize(
    ("overlap", "statuses"),
    [
        ("skip", ["failed", "succeeded"]),
        ("wait", ["failed", "succeeded"]),
        ("replace", ["cancelled", "succeeded"]),
        ("queue", ["pending", "pending"]),
        ("allow", ["pending", "succeeded"]),
    ],
)
def test_each_policy_with_a_job_that_only_awaits_a_retry(world, report, overlap, statuses):
    world.receiver.answers = [500]
    report.put(every="1m", overlap=overlap, retry=LONG_RETRY)
    world.advance("2m")
    assert report.statuses == statuses


def test_a_job_that_gives_way_keeps_its_last_error(world, report):
    report.put_slow(every="1m", overlap="wait", retry=LONG_RETRY)
    world.advance("2m")
    world.report(world.receiver.calls[0], "fail", error="disk full")
    world.advance()
    assert report.statuses == ["failed", "running"]
    assert "disk full; it gave way" in report.jobs()[0]["error"]


def test_three_skips_in_a_row_are_notified(world, report):
    report.put_slow(every="20s")
    world.advance("60s")
    assert report.notifications == []
    world.advance("40s")
    assert report.notifications == ["overlap_skipped"]


def test_a_queue_that_becomes_allow_starts_all_its_jobs(world, report):
    report.put_slow(every="1m", overlap="queue")
    world.advance("3m")
    report.put(overlap="allow")
    world.advance()
    assert report.statuses == ["running"] * 3


def test_allow_that_becomes_a_queue_runs_its_retries_one_at_a_time(world, report):
    world.receiver.answers = [500, 500]
    report.put_slow(every="1m", overlap="allow", maxRuns=2, retry={"delaySeconds": 90})
    world.advance("2m")
    report.put(overlap="queue")
    world.advance("2m")
    assert report.statuses == ["running", "pending"]
    report.finish()
    assert report.statuses == ["succeeded", "running"]
