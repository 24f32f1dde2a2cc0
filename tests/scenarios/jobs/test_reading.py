"""Reading a job, and listing jobs."""

from tests.worlds.clock import ms


def batch(world, *delays):
    jobs = [{"action": "chat/send", "payload": delay, "delay": delay} for delay in delays]
    return [ticket["jobId"] for ticket in world.post("/jobs/batch", jobs=jobs)["items"]]


def payloads(world, query=""):
    return [job["payload"] for job in world.items(f"/jobs?{query}")]


def test_a_job_shows_its_attempts_with_the_start_of_each_response(world):
    world.receiver.answers = [(500, b"x" + "é".encode() * 2000, None), (201, b"made", None)]
    (job_id,) = batch(world, "5s")
    world.advance("15s")
    job = world.job(job_id)
    assert (job["action"], job["status"], job["error"]) == ("chat/send", "succeeded", None)
    assert (job["scheduleId"], job["historyId"], job["runAtMs"]) == (None, None, ms(job["runAt"]))
    fields = ("startedAt", "finishedAt", "outcome", "httpStatus", "response")
    assert [[attempt[name] for name in fields] for attempt in job["attempts"]] == [
        ["2027-03-01T08:00:05Z", "2027-03-01T08:00:05Z", "failed", 500, "x" + "é" * 1023],
        ["2027-03-01T08:00:15Z", "2027-03-01T08:00:15Z", "succeeded", 201, "made"],
    ]


def test_pending_jobs_are_listed_soonest_first_and_others_newest_first(world):
    batch(world, "2h", "1s", "3h", "2s", "1h")
    world.advance("2s")
    assert payloads(world, "status=pending&limit=2") == ["1h", "2h", "3h"]
    assert payloads(world, "status=Succeeded") == ["2s", "1s"]
    assert payloads(world, "limit=2") == ["1h", "2s", "3h", "1s", "2h"]


def test_paging_neither_repeats_nor_loses_jobs_that_change_meanwhile(world):
    batch(world, "1s", "2s", "3s", "4s")
    world.let_indexes_catch_up()
    first = world.get("/jobs?limit=2")
    batch(world, "9s")
    world.advance("4s")
    world.let_indexes_catch_up()
    second = world.get(f"/jobs?limit=2&cursor={first['nextCursor']}")
    assert [job["payload"] for job in first["items"] + second["items"]] == ["4s", "3s", "2s", "1s"]
    assert second["nextCursor"] is None


def test_a_schedules_jobs_can_be_listed_by_status(world):
    world.receiver.answers = [200, 400, 503]
    world.put("/schedules/pulse", action="chat/send", every="10s")
    world.advance("30s")
    batch(world, "1h")
    assert len(world.items("/jobs?scheduleId=pulse")) == 3
    for status in ("succeeded", "failed", "pending"):
        found = world.items(f"/jobs?scheduleId=pulse&status={status}")
        assert [job["status"] for job in found] == [status]


def test_a_bad_list_query_names_its_field(world):
    batch(world, "1h", "2h")
    world.let_indexes_catch_up()
    foreign = world.get("/jobs?status=pending&limit=1")["nextCursor"]
    for query in (
        "limit=0",
        "limit=1001",
        "status=done",
        "cursor=x",
        f"cursor={foreign}",
        "sort=a",
    ):
        answer = world.call("GET", f"/jobs?{query}")
        assert (answer.status, answer.error["field"]) == (400, query.partition("=")[0])


def test_finished_jobs_go_after_the_retention_and_pending_ones_stay(world):
    world.restart(DUETIME_RETENTION_DAYS="2")
    done, _ = batch(world, "0s", "10d")
    world.advance()
    world.stall("2d")
    assert world.call("GET", f"/jobs/{done}").status == 404
    assert payloads(world) == ["10d"]
