"""The metrics of both runtimes, and the server's log of failed attempts."""

import asyncio

from prometheus_client.parser import text_string_to_metric_families

from tests.aws.steps import metric
from tests.scenarios.flow.steps import ACTION, submit
from tests.worlds.receiver import UNREACHABLE, Crash

SECRET = "do-not-print-this"


def scrape(world):
    """Each sample by its name, without the prefix and followed by its labels' values."""
    answer = world.call("GET", "/metrics")
    assert answer.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    return {
        " ".join([sample.name.removeprefix("duetime_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(answer.text)
        for sample in family.samples
    }


def test_a_new_server_has_every_metric_at_zero(local):
    samples = scrape(local)
    assert set(samples.values()) == {0}
    assert samples.keys() >= {
        "attempts_total failed",
        "lateness_seconds_count",
        "backlog_age_seconds",
        "deliveries_in_flight",
        "actions_failing",
    }


def test_attempts_are_counted_by_outcome_and_never_by_tenant(local):
    user = local.member("acme")
    user.action()
    local.receiver.answers = [429, 500, 503]
    submit(user)
    local.advance("5m")
    samples = scrape(local)
    counts = [samples[f"attempts_total {o}"] for o in ("throttled", "failed", "succeeded")]
    assert counts == [1, 2, 1]
    assert "acme" not in local.call("GET", "/metrics").text


def test_an_attempt_that_a_crash_cut_short_is_counted_by_the_next_server(local):
    local.action()
    local.receiver.answers = [Crash]
    submit(local)
    local.advance("1s")
    assert scrape(local)["attempts_total interrupted"] == 1


def test_lateness_and_the_backlogs_age_show_a_wait(local):
    local.action()
    submit(local, time="2020-01-01T00:00:00Z")
    local.advance()
    local.post(f"{ACTION}/pause")
    submit(local, delay="10s")
    local.advance("40s")
    assert scrape(local)["backlog_age_seconds"] == 30
    local.post(f"{ACTION}/resume")
    local.advance()
    samples = scrape(local)
    assert (samples["backlog_age_seconds"], samples["lateness_seconds_sum"]) == (0, 30)
    buckets = [samples[f"lateness_seconds_bucket {le}"] for le in ("0.01", "15.0", "60.0", "+Inf")]
    assert buckets == [1, 1, 2, 2]


def test_the_gauges_follow_deliveries_and_failing_actions(local):
    local.action()
    seen = []
    local.receiver.default = lambda call: seen.append(scrape(local)) or 500
    submit(local, 3)
    local.advance()
    assert (seen[0]["deliveries_in_flight"], seen[0]["actions_failing"]) == (3, 0)
    assert (scrape(local)["deliveries_in_flight"], scrape(local)["actions_failing"]) == (0, 1)
    local.receiver.default = 200
    local.advance("1m")
    assert scrape(local)["actions_failing"] == 0


def test_on_aws_the_route_says_where_the_metrics_are(cloud):
    assert "CloudWatch" in cloud.call("GET", "/metrics").error["message"]


def test_aws_has_the_same_metrics(cloud):
    cloud.action()
    cloud.receiver.answers, cloud.receiver.default = [429], 500
    submit(cloud, 3, retry={"maxAttempts": 1})
    cloud.advance("3m")
    names = ("AttemptsThrottled", "AttemptsFailed", "ActionsFailing")
    assert [sum(metric(cloud, name)) for name in names] == [1, 3, 1]
    assert max(metric(cloud, "DeliveriesInFlight")) == 3


def test_a_flood_of_failures_is_a_few_lines_with_no_users_text(local, caplog):
    local.receiver.default = (500, SECRET.encode(), None)
    for n in range(8):
        local.action(f"app/n{n}", target={"type": "http", "url": f"https://r.example/{SECRET}"})
        last = submit(local, 1000 if n == 7 else 2, f"app/n{n}", payload=SECRET)[-1]
    local.advance("1s")
    failure_log = local.installation.metrics.failure_log
    assert (failure_log.flush(), failure_log.flush()) == (True, False)
    latest = f"the latest was job {last} of tenant default (HTTP 500)"
    assert caplog.messages[0] == f"app/n7: 1,000 attempts failed; {latest}"
    assert caplog.messages[5:] == ["3 other actions: 6 attempts failed"]
    assert SECRET not in caplog.text


def test_failures_that_are_still_unlogged_are_logged_at_a_stop(local, caplog):
    async def fail_and_stop():
        logging = asyncio.create_task(local.installation.metrics.failure_log.run())
        await local.settle(local.clock.now())
        logging.cancel()

    local.action()
    local.receiver.default = UNREACHABLE
    submit(local)
    asyncio.run(fail_and_stop())
    assert caplog.messages[0].startswith("chat/send: 1 attempt failed")
