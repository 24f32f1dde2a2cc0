"""A plan's `maxJobsPerDay`."""

import pytest

ECHO = {"action": "system/echo", "delay": "1h"}
TERMS = {"maxWorks": 1, "cadences": ["hourly"], "usagePriceCents": 0}


@pytest.fixture
def acme(world):
    world.put("/plans/tiny", **TERMS, maxJobsPerDay=3)
    return world.member("acme", plan="tiny")


def refused(user, path, **body):
    answer = user.call("POST", path, body)
    return answer.status == 400 and answer.error["code"] == "PLAN_LIMIT_EXCEEDED"


def test_jobs_are_refused_past_the_limit_until_the_next_day(world, acme):
    for _ in range(3):
        acme.delete(f"/jobs/{acme.post('/service/system/echo', delay='1h')['jobId']}")
    message = acme.call("POST", "/jobs", ECHO).error["message"]
    assert "3 one-shot jobs a day" in message
    assert "2027-03-02T00:00:00Z" in message
    assert not refused(world.member("globex", plan="tiny"), "/jobs", **ECHO)
    world.advance_to("2027-03-02T00:00:00Z")
    assert not refused(acme, "/jobs/batch", jobs=[ECHO] * 3)


def test_a_batch_that_does_not_fit_is_refused_whole(acme):
    acme.post("/jobs", **ECHO)
    assert refused(acme, "/jobs/batch", jobs=[ECHO] * 3)
    assert len(acme.items("/jobs")) == 1
    assert not refused(acme, "/jobs/batch", jobs=[ECHO] * 2)


def test_repeats_and_replacements_are_neither_counted_nor_refused(acme):
    jobs = [ECHO | {"idempotencyKey": "once"}, ECHO | {"key": "k"}] * 2
    for _ in range(3):
        acme.post("/jobs/batch", jobs=jobs)
    acme.post("/jobs", **ECHO)
    assert not any(refused(acme, "/jobs", **job) for job in jobs)
    assert refused(acme, "/jobs", **ECHO, key="another")


def test_schedules_do_not_count_and_a_plan_can_have_no_limit(world, acme):
    acme.put("/schedules/s", action="system/echo", every="1h")
    world.advance("4h")
    assert not refused(acme, "/jobs/batch", jobs=[ECHO] * 3)
    assert world.put("/plans/tiny", **TERMS)["maxJobsPerDay"] is None
    assert not refused(acme, "/jobs", **ECHO)
