"""`set` changes only what it is given, and no command overwrites someone else's change."""

from pathlib import Path

import pytest
from standardwebhooks import Webhook

from duetime.core.times import to_datetime

DIGEST = (
    "schedule set s --action chat/send --every 1d --timezone Asia/Tokyo --payload [1] --tag a "
    "--tag b --note hello --expire-after 10m --max-attempts 2 --retry-delay 5 --holidays JP"
)


def test_setting_a_schedule_again_keeps_the_rest(duetime, local):
    assert "10m after its time" in duetime(DIGEST)
    before = local.get("/schedules/s")["spec"]
    after = duetime.data("schedule set s --cron @daily --max-attempts 3 --closed 2027-05-06")
    del before["every"]
    assert after["payload"] == [1]
    assert after["spec"] == before | {
        "cron": "@daily",
        "retry": {"maxAttempts": 3, "delaySeconds": 5},
        "businessDays": {"holidays": "JP", "closed": ["2027-05-06"]},
    }


@pytest.mark.parametrize(
    "flags",
    [
        "--replace --action chat/send --every 1d",
        "--unset timezone,payload,tag,note --unset expireAfter --unset business-days,retry,backoff",
    ],
)
def test_a_schedule_can_be_reset(duetime, flags):
    duetime(DIGEST)
    after = duetime.data(f"schedule set s {flags}")
    assert (after["spec"], after["payload"]) == ({"action": "chat/send", "every": "1d"}, {})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("schedule set new --every 1h", "there is no schedule new, so give --action"),
        ("schedule set s --replace --every 1h", "give --action"),
        ("schedule set s --unset colour", "no option 'colour'"),
        ("schedule set s --note a --unset note", "both given and unset"),
        ("schedule set s --backoff 2 --unset retry", "both given and unset"),
        ("action set new/one --rate 1/s", "the target is missing"),
    ],
)
def test_an_unclear_edit_changes_nothing(duetime, local, line, cause):
    duetime(DIGEST)
    before = local.items("/schedules"), local.items("/actions")
    assert cause in duetime.error(line)
    assert (local.items("/schedules"), local.items("/actions")) == before


def test_setting_an_action_again_keeps_the_rest(duetime):
    duetime("action set a/b https://a.example --header 'X-A: 1' --header 'X-B: 2' --rate 5/m")
    assert "3 at once, 5/m" in duetime("action set a/b --concurrency 3 --header x-a:")
    after = duetime.data("action set a/b https://b.example --unset rate")
    assert (after["target"]["url"], after["target"]["headers"]) == (
        "https://b.example",
        {"X-B": "2"},
    )
    assert after["spec"] == {"limits": {"concurrency": 3}}
    replaced = duetime.data("action set a/b https://b.example --replace")
    assert (replaced["target"]["headers"], replaced["spec"]) == ({}, {})


def test_a_tenant_may_register_its_own_action_under_a_shared_name(duetime, local):
    local.action("site/build", shared=True)
    local.put("/tenants/acme")
    assert "own.example" in duetime("--tenant acme action set site/build https://own.example")
    assert "receiver.example" in duetime("action info site/build")


def test_an_action_is_paused_and_resumed(duetime, local):
    assert duetime("action pause chat/send") == "chat/send is paused\n"
    assert "paused" in duetime("action list")
    duetime("action resume chat/send")
    assert local.get("/actions/chat/send")["status"] == "ok"


def test_a_job_of_a_paused_action_says_what_it_waits_for(duetime, local):
    duetime("action pause chat/send")
    assert duetime("run chat send").endswith(" is due now\n")
    local.advance("1s")
    assert "waits for resume" in duetime("job list")


def test_a_rotation_prints_the_new_secret_alone(duetime, local):
    result = duetime.run("action rotate-secret chat/send --overlap 2h")
    assert result.stdout.strip() == local.get("/actions/chat/send")["signingSecret"]
    assert "signs too until" in result.stderr
    own = "whsec_" + "A" * 32
    assert (
        duetime("action rotate-secret chat/send --overlap 0s --secret -", f"{own}\n") == f"{own}\n"
    )
    duetime("run chat send")
    local.advance()
    [call] = local.receiver.calls
    signature = Webhook(own).sign(call.job_id, to_datetime(call.at), call.body)
    assert call.headers["webhook-signature"] == signature


def test_a_works_schedule_keeps_its_other_business_days(duetime):
    duetime("work set blog --action chat/send --request 1")
    duetime("work schedule blog --cron '0 6 * * *' --timezone Asia/Tokyo --holidays JP")
    spec = duetime.data("work schedule blog --closed 2027-05-06 --unset timezone")["schedule"][
        "spec"
    ]
    assert spec == {
        "cron": "0 6 * * *",
        "businessDays": {"holidays": "JP", "closed": ["2027-05-06"]},
    }
    assert "06:00" in duetime("work list")


def test_apply_states_the_new_fields_and_applies_once(duetime):
    Path("d.yaml").write_text(
        "actions:\n  chat/send: {target: 'https://a.example', limits: {rate: 10/S}, note: n}\n"
        "schedules:\n  s: {action: chat/send, every: 1h, tags: [a, a], expireAfter: 10m, note: n}"
    )
    duetime("apply d.yaml")
    assert duetime("apply d.yaml") == "No changes, 2 unchanged\n"
    assert duetime("apply -", duetime("export")) == "No changes, 2 unchanged\n"


def test_apply_does_not_overwrite_a_change_made_while_it_runs(duetime, local):
    Path("d.yaml").write_text("schedules:\n  s: {action: chat/send, every: 1h}")
    local.put("/schedules/s", action="chat/send", every="2h")
    local.before_commit(lambda: local.call("PATCH", "/schedules/s", {"note": "theirs"}))
    assert "apply again" in duetime.error("apply d.yaml")
    assert local.get("/schedules/s")["note"] == "theirs"
