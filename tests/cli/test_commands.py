import re

import pytest
from rich.cells import cell_len


def test_jobs_are_listed_cancelled_retried_and_aborted(duetime, local):
    local.action("slow/work", completion="callback")
    local.receiver.answers = [400]
    failed, running, pending = (
        duetime.data(f"run {job}")["jobId"]
        for job in ("chat send", "slow work --delay 1s", "chat send --delay 1h")
    )
    local.advance("1s")
    assert re.findall(r"sched_\w+", duetime("job list --status Pending")) == [pending]
    assert "only a pending job" in duetime.error(f"job cancel {running}")
    duetime(f"job cancel {pending}")
    duetime(f"job abort {running}")
    duetime(f"job retry {failed} --wait")
    statuses = [job["status"] for job in duetime.data("job list")["items"]]
    assert statuses == ["cancelled", "cancelled", "succeeded"]
    assert duetime.run(f"job wait {pending}").exit_code == 1
    assert failed in duetime("notifications --json")


def test_a_list_says_when_there_is_more_and_can_go_on(duetime):
    duetime("job batch -", input='{"action": "chat/send", "delay": "1h"}\r\n\r\n' * 25)
    assert "first 20" in duetime.run("job list").stderr
    assert len(duetime("job list --all").splitlines()) == 26
    cursor = duetime.data("job list --limit 21")["nextCursor"]
    assert len(duetime.data(f"job list --cursor {cursor}")["items"]) == 4


def test_a_bad_line_of_a_batch_is_named(duetime):
    lines = '{"action": "chat/send"}\n\n{"action": "chat/send", "delay": "soon"}'
    assert "line 3: delay" in duetime.error("job batch -", input=lines)


@pytest.mark.parametrize(
    ("given", "target"),
    [
        ("https://a.example/x --method put --header 'X-Key: a: b'", {"headers": {"X-Key": "a: b"}}),
        ("arn:aws:states:us-east-1:123456789012:stateMachine:m", {"type": "stepfunctions"}),
    ],
)
def test_an_action_takes_a_url_or_an_arn(duetime, given, target):
    duetime(f"action set crm/sync {given} --max-attempts 3")
    action = duetime.data("action info crm/sync")
    assert (action["target"] | target, action["retry"]["maxAttempts"]) == (action["target"], 3)
    duetime("action delete crm/sync")
    assert "crm/sync" not in duetime("action list")


def test_a_target_given_as_url_gets_no_request(duetime, monkeypatch):
    monkeypatch.setattr("duetime.client.client.Http", None)
    assert "the target is missing" in duetime.error("action set a/b --url https://a.example")


def test_a_schedule_goes_through_its_whole_life(duetime, local):
    duetime("""schedule set s --action chat/send --every 1h --payload '{"n": 1}' --paused""")
    assert "paused" in duetime("schedule list --status paused")
    assert "active" in duetime("schedule resume s")
    assert "succeeded" in duetime("schedule run s --wait")
    duetime("schedule run s")
    assert "was skipped" in duetime("schedule run s")
    local.advance("2h")
    assert "2 jobs" in duetime(
        "schedule backfill s --from 2027-03-01T09:00Z --to 2027-03-01T10:00Z"
    )
    duetime("schedule pause s")
    assert "Every hour" in duetime("schedule info s")
    duetime("schedule delete s")
    assert "no schedule" in duetime.error("schedule info s")


def test_a_rule_comes_from_a_file_and_weekends_from_a_flag(duetime, tmp_path):
    (tmp_path / "event.ics").write_text("DTSTART:20270306T090000Z\r\nRRULE:FREQ=DAILY\r\n")
    shown = duetime("schedule set s --action chat/send --rrule @event.ics --business-days")
    assert "DTSTART:20270306T090000Z RRULE:FREQ=DAILY" in shown
    assert duetime.data("schedule info s")["nextRunAt"] == "2027-03-08T09:00:00Z"


@pytest.mark.parametrize(
    "line",
    [
        "schedule set s --action chat/send --every 1h --every 2h",
        "schedule set s --action chat/send --every 1h --timezone UTC --tz Asia/Tokyo",
        "schedule set s --action chat/send --every 1h --enabled --paused",
        "run chat send --delay 1h --delay 2h",
        "--tenant a --tenant b job list",
        "job --tenant a --tenant b list",
    ],
)
def test_an_option_given_twice_is_refused(duetime, local, line):
    assert "is given twice" in duetime.error(line)
    assert local.items("/schedules") + local.items("/jobs") == []


@pytest.mark.parametrize(
    ("when", "first"),
    [
        ("'0 9 * * MON-FRI' --timezone europe/paris", "Mon 2027-03-29 09:00:00 CEST"),
        ("'5 minutes'", "Sat 2027-03-27 00:05:00 UTC"),
        ("Daily", "Sun 2027-03-28 00:00:00 UTC"),
        ("--cron @monthly", "Thu 2027-04-01 00:00:00 UTC"),
    ],
)
def test_preview_needs_no_store_and_leaves_none(terminal, tmp_path, when, first):
    assert first in terminal(f"preview {when} --after 2027-03-27T00:00Z --count 1")
    assert not list(tmp_path.iterdir())


def test_a_new_tenant_gets_as_far_as_a_usage_total(duetime, local):
    duetime("plan set pro --max-works 2 --cadences 'daily, weekly' --usage-price-cents 120")
    big = "plan set big --max-works 9 --cadences daily --usage-price-cents 1 --max-jobs-per-day 50"
    assert duetime.data(big)["maxJobsPerDay"] == 50
    duetime("provider set ai anthropic openai")
    duetime("action set site/build https://a.example --shared")
    duetime("tenant set acme --plan pro")
    duetime("""--tenant acme work set blog --action site/build --request '{"topic": "tea"}'""")
    assert "hourly" in duetime.error("work schedule blog --tenant acme --cadence hourly")
    duetime("work --tenant acme schedule blog --cadence hourly --billing-mode usage")
    duetime("--tenant acme work schedule blog --provider ai=openai")
    duetime("--tenant acme work run blog --wait")
    assert local.receiver.calls[0].payload["providerOverrides"] == {"ai": "openai"}
    assert "120 cents" in duetime("usage --tenant acme")
    assert duetime("usage --tenant acme --csv").startswith("jobId,")
    assert "cancelled" in duetime("--tenant acme work unschedule blog")
    assert duetime.data("tenant set acme --plan ''")["plan"] is None


def test_a_tenant_is_deleted_only_once_that_is_confirmed(duetime):
    duetime("tenant set acme")
    assert "Give --yes" in duetime.error("tenant delete acme")
    assert "acme" in duetime("tenant list")
    duetime("tenant delete acme --yes")
    assert "acme" not in duetime("tenant list")


def test_a_new_key_alone_is_on_standard_output(duetime, monkeypatch):
    key = duetime("key create --role viewer --name ci").strip()
    with monkeypatch.context() as as_viewer:
        as_viewer.setenv("DUETIME_API_KEY", key)
        assert "needs the editor role" in duetime.error("run chat send")
    duetime(f"key delete {duetime.data('key list')['items'][0]['keyId']}")
    assert "No keys" in duetime("key list")


def test_everything_fits_80_columns_and_no_text_restyles_the_terminal(duetime, local):
    long, nasty = "x" * 100, "\x1b[2J\x9b1m\u202e[red]\r\n" + "漢字 " * 60
    local.action(f"{long}/{long}")
    local.put(f"/schedules/{long}", action="chat/send", cron="0 9 * * 1-5", payload=nasty)
    local.put(f"/works/{long}", action=f"{long}/{long}", name=nasty, lastRequestData=nasty)
    local.post("/keys", role="viewer", name=nasty)
    local.receiver.default = (400, nasty.encode(), None)
    job_id = local.post("/jobs", action=f"{long}/{long}", payload=nasty)["jobId"]
    local.advance()
    lists = [f"{kind} list" for kind in ("job", "action", "schedule", "work", "key", "plan")]
    infos = [f"job info {job_id}", f"schedule info {long}", f"work info {long}"]
    for line in [*lists, *infos, "notifications"]:
        rows = duetime(line).splitlines()
        # An id is never cut, so that it can be copied: a long one gets a line to itself.
        assert max(cell_len(row) for row in rows if " " in row) <= 80, line
        assert all(row.isprintable() for row in rows + duetime(f"{line} --json").split("\n")), line
    assert "[red]" in duetime(f"job info {job_id}")
    assert duetime.data(f"job info {job_id}")["payload"] == nasty
