"""Logs and metrics: enough to follow a job, and nothing that a user wrote."""

from tests.aws.steps import metric, submit
from tests.worlds.receiver import UNREACHABLE

SECRET = "do-not-print-this"


def test_a_jobs_story_can_be_found_by_its_id(calm):
    calm.receiver.answers = [503]
    calm.put("/schedules/once", action="chat/send", every="1m", maxRuns=1)
    calm.advance("5m")
    job_id = calm.receiver.calls[0].job_id
    story = [line for line in calm.printed if line.get("job_id") == job_id]
    assert [(line["status"], line["attempt"], line.get("http_status")) for line in story] == [
        ("running", 1, None),
        ("pending", 1, 503),
        ("running", 2, None),
        ("succeeded", 2, 200),
    ]
    facts = {(line["tenant_id"], line["schedule_id"], line["action"]) for line in story}
    assert facts == {("default", "once", "chat/send")}


def test_no_payload_secret_or_users_text_is_printed(calm):
    target = {"type": "http", "url": f"https://r.example/{SECRET}", "headers": {"X-Key": SECRET}}
    signing = calm.action(target=target, completion="callback")["signingSecret"]
    calm.receiver.answers = [(503, SECRET.encode(), None), UNREACHABLE]
    terms = {"every": "1h", "maxFailureBeforePause": 1, "retry": {"maxAttempts": 3}}
    calm.put("/schedules/s", action="chat/send", payload=SECRET, **terms)
    calm.advance("62m")
    call = calm.receiver.calls[-1]
    assert calm.report(call, "fail", error=SECRET).data["status"] == "failed"
    output = calm.lambdas.output.getvalue()
    assert "schedule paused" in output
    for text in (SECRET, signing, calm.key, call.headers["duetime-callback-token"]):
        assert text not in output


def test_an_unexpected_error_is_logged_without_its_text(calm, monkeypatch):
    monkeypatch.setattr(calm.store, "get", lambda _: int(SECRET))
    assert calm.call("GET", "/jobs/any").status == 500
    (line,) = (line for line in calm.printed if "exception" in line)
    assert line["exception"].endswith("ValueError")
    assert SECRET not in calm.lambdas.output.getvalue()


def test_outcomes_are_counted_once_each(cloud):
    cloud.action()
    cloud.receiver.answers = [503, 200, 400]
    cloud.put("/schedules/s", action="chat/send", every="1h", maxFailureBeforePause=1)
    cloud.advance("90m")
    cloud.stall("2h")
    cloud.advance("1h")
    names = ("AttemptsSucceeded", "AttemptsFailed", "JobsSucceeded", "JobsFailed", "JobsSkipped")
    assert [sum(metric(cloud, name)) for name in names] == [1, 2, 1, 1, 1]
    assert metric(cloud, "AutomaticPauses") == [1]


def test_lateness_and_the_backlogs_age_show_an_outage(calm):
    submit(calm, time="2020-01-01T00:00:00Z")
    calm.advance()
    submit(calm, delay="1h")
    calm.stall("70m")
    calm.advance("5m")
    assert metric(calm, "LatenessMilliseconds") == [0, 600_000]
    assert metric(calm, "BacklogAgeSeconds") == [0, 600, 0]


def test_a_scheduler_entry_is_not_counted_as_a_tick(calm):
    calm.faults.lost_ticks, before = 1, metric(calm, "Ticks")
    submit(calm, delay="1h")
    calm.advance("1h")
    assert metric(calm, "Ticks") == before == [1]


def test_every_metric_has_the_stage_as_its_one_dimension(calm):
    submit(calm)
    calm.advance("1m")
    published = [line for line in calm.printed if "_aws" in line]
    assert {line["stage"] for line in published} == {"prod"}
    for line in published:
        (directive,) = line["_aws"]["CloudWatchMetrics"]
        assert (directive["Namespace"], directive["Dimensions"]) == ("Duetime", [["stage"]])


def test_every_metric_that_an_alarm_watches_is_published(calm, stack):
    submit(calm)
    calm.advance("1m")
    alarms = [a for a in stack.all("CloudWatch::Alarm") if a.get("Namespace") == "Duetime"]
    silent = {alarm["MetricName"] for alarm in alarms if not metric(calm, alarm["MetricName"])}
    assert alarms
    assert silent <= {"UnreadableRecords", "AutomaticPauses", "ActionsFailing", "OccurrencesMissed"}
