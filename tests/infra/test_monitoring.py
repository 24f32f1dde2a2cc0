import json
import re
from pathlib import Path

from tests.infra.stacks import flat

ROOT = Path(__file__).parents[2]


def alarms(stack):
    return {alarm["AlarmName"].split("-", 2)[2]: alarm for alarm in stack.all("CloudWatch::Alarm")}


def test_every_alarm_notifies_the_topic_and_is_allowed_to(plain):
    topic = {"Ref": plain.ids("SNS::Topic")[0]}
    assert all(alarm["AlarmActions"] == [topic] for alarm in alarms(plain).values())
    statements = plain.one("SNS::TopicPolicy")["PolicyDocument"]["Statement"]
    allowed = [(s["Principal"], s["Action"]) for s in statements if s["Effect"] == "Allow"]
    assert allowed == [({"Service": "cloudwatch.amazonaws.com"}, "sns:Publish")]


def test_an_email_address_is_subscribed_only_if_given(plain, full):
    assert plain.all("SNS::Subscription") == []
    assert full.one("SNS::Subscription")["Endpoint"] == "ops@example.com"


def test_silence_is_an_alarm_only_for_the_dispatcher(plain):
    breaching = [n for n, a in alarms(plain).items() if a["TreatMissingData"] == "breaching"]
    assert breaching == ["dispatcher-silent"]


def test_a_slow_tick_is_not_taken_for_silence(full):
    (silent,) = (a for a in full.all("CloudWatch::Alarm") if a.get("MetricName") == "Ticks")
    assert silent["Period"] * silent["EvaluationPeriods"] >= 2 * 10 * 60


def test_throttled_writes_to_the_table_or_any_index_raise_the_alarm(plain):
    parts = alarms(plain)["table-throttles"]["Metrics"]
    metrics = [part["MetricStat"]["Metric"] for part in parts if "MetricStat" in part]
    watched = {
        {d["Name"]: d["Value"] for d in metric["Dimensions"]}.get("GlobalSecondaryIndexName")
        for metric in metrics
        if metric["MetricName"] == "WriteThrottleEvents"
    }
    indexes = plain.one("DynamoDB::Table")["GlobalSecondaryIndexes"]
    assert watched == {None, *(index["IndexName"] for index in indexes)}
    assert len(metrics) <= 10  # CloudWatch's limit.


def test_one_failing_action_or_missed_occurrence_raises_an_alarm(plain):
    watched = {"actions-failing": "ActionsFailing", "occurrences-missed": "OccurrencesMissed"}
    for name, metric in watched.items():
        alarm = alarms(plain)[name]
        assert (alarm["Namespace"], alarm["MetricName"]) == ("Duetime", metric)
        assert (alarm["Statistic"], alarm["Threshold"], alarm["EvaluationPeriods"]) == ("Sum", 1, 1)


def test_the_runbook_has_a_section_for_each_alarm(plain):
    sections = re.findall(r"^### (.+)", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert set(sections) == set(alarms(plain))


def test_the_dashboard_shows_only_metrics_that_the_functions_write(plain):
    widgets = json.loads(flat(plain.one("CloudWatch::Dashboard")["DashboardBody"]))["widgets"]
    lines = [line for widget in widgets for line in widget["properties"].get("metrics", [])]
    own = [line for line in lines if line[0] == "Duetime"]
    source = "".join(path.read_text() for path in (ROOT / "shared/duetime/aws").rglob("*.py"))
    assert {tuple(line[2:4]) for line in own} == {("stage", "prod")}
    assert [name for _, name, *_ in own if f'"{name}"' not in source] == []
    assert all(widget["x"] + widget["width"] <= 24 for widget in widgets)


def test_a_jobs_story_is_sought_in_every_functions_log(plain):
    queries = {query["Name"]: query for query in plain.all("Logs::QueryDefinition")}
    groups = [each["LoggingConfig"]["LogGroup"] for each in plain.all("Lambda::Function")]
    for name in ("job-story", "failures-by-action"):
        assert queries[f"duetime-prod/{name}"]["LogGroupNames"] == groups
