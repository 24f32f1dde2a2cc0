import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from duetime.cli.manifest import references, yaml_file

FILE = """\
actions:
  crm/sync:
    target:
      type: http
      url: https://crm.example/hooks/${HOOK}
      headers:
        Authorization: Bearer ${TOKEN}
        X-Version: 1.10
    retry: {maxAttempts: 3}
schedules:
  nightly:
    action: crm/sync
    cron: 30 2 * * *
    timezone: europe/paris
    startAt: 2027-03-05T00:00:00+01:00
    retry: {backoff: 4}
    payload: {full: true}
"""


@pytest.fixture
def apply(duetime, monkeypatch):
    monkeypatch.setenv("HOOK", "secret-path")
    monkeypatch.setenv("TOKEN", "secret-token")

    def apply(text, flags="", name="d.yaml", run=duetime):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return run(f"apply {name} {flags}")

    return apply


def schedule(settings):
    return f"schedules:\n  s:\n    action: chat/send\n    every: 1h\n    {settings}\n"


def test_a_file_is_applied_once(apply, local):
    assert apply(FILE).endswith("2 created\n")
    headers = local.get("/actions/crm/sync")["target"]["headers"]
    assert headers == {"Authorization": "Bearer secret-token", "X-Version": "1.10"}
    assert local.get("/schedules/nightly")["nextRunAt"] == "2027-03-05T01:30:00Z"
    assert apply(FILE) == "No changes, 2 unchanged\n"


def test_a_dry_run_shows_the_changes_and_no_secret(apply, local, monkeypatch):
    assert "secret" not in apply(FILE, "--dry-run") + apply(FILE, "--dry-run --json") + apply(FILE)
    monkeypatch.setenv("TOKEN", "secret-rotated")
    edited = (
        FILE.replace("30 2", "0 3").replace("true", "1").replace("    retry: {backoff: 4}\n", "")
    )
    assert apply(edited, "--dry-run").splitlines() == [
        "~ action crm/sync",
        "    target.headers.Authorization: [hidden] -> [hidden]",
        "~ schedule nightly",
        '    cron: "30 2 * * *" -> "0 3 * * *"',
        "    payload.full: true -> 1",
        "    retry.backoff: 4 -> (default)",
        "2 to update (dry run)",
    ]
    assert local.get("/schedules/nightly")["cron"] == "30 2 * * *"


def test_a_pause_stays_unless_the_file_speaks_of_it(apply, local):
    apply(schedule(""))
    local.post("/schedules/s/pause")
    assert "No changes" in apply(schedule("overlap: skip"))
    apply(schedule("overlap: allow"))
    assert local.get("/schedules/s")["status"] == "paused"
    apply(schedule("enabled: true"))
    assert local.get("/schedules/s")["status"] == "active"


def test_an_export_holds_no_secret_and_changes_nothing(apply, duetime, local, monkeypatch):
    apply(FILE)
    local.action("long/work", completion="callback", timeoutSeconds=30, shared=True)
    local.put("/schedules/odd", action="chat/send", every="1h", enabled=False, payload=["${A}"])
    local.put("/works/blog", action="chat/send", lastRequestData={"topic": "tea"})
    local.put("/works/blog/schedule", cadence="daily")
    before = local.items("/actions"), local.items("/schedules")
    export = duetime("export")
    assert "secret-" not in export + duetime("export --json")
    assert "whsec_" not in export
    local.advance("1m")
    assert apply(export, "--prune", "export.yaml") == "No changes, 5 unchanged\n"
    assert (local.items("/actions"), local.items("/schedules")) == before


def test_an_export_moves_to_another_tenant_given_its_secrets(apply, duetime, local, monkeypatch):
    apply(FILE)
    export = duetime("export --with-paths")
    local.put("/tenants/acme")
    assert "CRM_SYNC_AUTHORIZATION is not set" in apply(export, "--tenant acme", run=duetime.error)
    monkeypatch.setenv("CRM_SYNC_AUTHORIZATION", "Bearer other")
    monkeypatch.setenv("CRM_SYNC_X_VERSION", "2")
    apply(export, "--tenant acme")
    assert duetime("export --with-paths --tenant acme") == export


def test_an_export_states_the_content_type_since_it_decides_the_body(duetime):
    duetime("action set chat/send --header 'content-type: text/plain' --header 'X-Key: secret'")
    export = duetime("export")
    assert "content-type: text/plain" in export
    assert "X-Key: ${CHAT_SEND_X_KEY:keep}" in export


def test_a_grace_equal_to_the_default_is_still_the_users_own(apply, duetime):
    apply(schedule("graceSeconds: 300"))
    assert "graceSeconds: 300" in duetime("export")
    assert "graceSeconds: 300 -> (default)" in apply(schedule(""))
    assert "graceSeconds" not in duetime("export")


def test_a_copy_goes_on_where_the_original_stands(apply, duetime, local):
    local.advance(123)
    local.put("/schedules/done", action="system/echo", every="10m", maxRuns=1)
    local.put("/schedules/half", action="system/echo", every="25m", maxRuns=5)
    local.put("/schedules/weekly", action="system/echo", cadence="weekly")
    local.put("/schedules/go", action="system/echo", cron="@every 7h")
    local.put("/schedules/rule", action="system/echo", rrule="FREQ=HOURLY;INTERVAL=5")
    local.delete("/actions/chat/send")
    local.advance("1h")
    result = duetime.run("export")
    assert "pending jobs" in result.stderr
    assert apply(result.stdout) == "No changes, 4 unchanged\n"

    local.put("/tenants/acme")
    assert apply(result.stdout, "--tenant acme").endswith("4 created\n")
    assert apply(result.stdout, "--tenant acme") == "No changes, 4 unchanged\n"
    local.advance("1d")
    original, copy = (
        {s["scheduleId"]: (s["lastRunAt"], s["nextRunAt"]) for s in user.items("/schedules")}
        for user in (local, local.within("acme"))
    )
    assert copy == {name: original[name] for name in ("half", "weekly", "go", "rule")}
    for flags in ("", "--tenant acme"):
        assert apply(result.stdout, flags) == "No changes, 4 unchanged\n"


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=DAILY;INTERVAL=3;BYHOUR=9",
        "FREQ=WEEKLY;INTERVAL=2;BYDAY=SU,TU;COUNT=5",
        "FREQ=DAILY;INTERVAL=2;COUNT=9",
        "DTSTART:20270101T070000Z\nRRULE:FREQ=DAILY;INTERVAL=4",
    ],
)
def test_a_copy_of_a_rule_fires_when_the_original_does(apply, duetime, local, rule):
    local.delete("/actions/chat/send")
    local.put("/tenants/acme")
    local.advance("23m 11s 5ms")
    local.put("/schedules/s", action="system/echo", rrule=rule, timezone="UTC")
    local.advance("4d")
    apply(duetime("export"), "--tenant acme")
    local.advance("40d")
    original, copy = (
        [job["scheduledFor"] for job in user.items("/jobs") if job["scheduledFor"] > "2027-03-14"]
        for user in (local, local.within("acme"))
    )
    assert original == copy != []


def test_prune_removes_only_what_that_file_made(apply, local):
    local.put("/schedules/s", action="chat/send", every="5m")
    apply(FILE + schedule("").removeprefix("schedules:\n"))
    apply(schedule("").replace("  s:", "  theirs:"), name="other/d.yaml")
    assert "No changes" in apply("schedules: {}")
    assert apply("schedules: {}", "--prune").endswith("2 deleted\n")
    assert [each["scheduleId"] for each in local.items("/schedules")] == ["s", "theirs"]
    assert [each["name"] for each in local.items("/actions")] == ["chat/send"]


def test_a_named_file_prunes_from_any_folder(apply, local):
    apply(schedule(""))
    apply("name: shop\n" + schedule(""))
    apply("name: shop\nschedules:\n", "--prune", "checkout/moved.yaml")
    assert local.items("/schedules") == []


def test_an_action_in_use_elsewhere_stops_a_prune_before_it_begins(apply, duetime, local):
    apply(FILE)
    local.put("/schedules/theirs", action="crm/sync", every="1h")
    assert "theirs uses it" in apply("actions: {}", "--prune", run=duetime.error)
    assert len(local.items("/schedules")) == 2


def test_values_arrive_as_written(apply, local):
    texts = ["NO", "on", "09:30", "2027-03-25", "0123", "+4420", "12e34", "0x1F", "1_000", ".inf"]
    apply(schedule(f"payload: {{404: [{', '.join(texts)}], no: [1, -2.5, True, ~, '1']}}"))
    assert local.get("/schedules/s")["payload"] == {"404": texts, "no": [1, -2.5, True, None, "1"]}


def test_a_json_file_is_yaml_too(apply, local):
    apply(json.dumps({"schedules": {"s": {"action": "chat/send", "every": "1h", "payload": "😀"}}}))
    assert local.get("/schedules/s")["payload"] == "😀"


def test_a_url_is_enough_for_a_target(apply, local):
    apply("actions:\n  a/b:\n    target: https://a.example/${HOOK}")
    assert local.get("/actions/a/b")["target"]["url"] == "https://a.example/secret-path"


def test_anchors_share_settings(apply, local):
    apply("schedules:\n  a: &usual {action: chat/send, every: 1h}\n  b: {<<: *usual, every: 2h}")
    assert [each["every"] for each in local.items("/schedules")] == ["1h", "2h"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_works(apply, local, encoding):
    apply(schedule("payload: |\n      é\n      b").replace("\n", "\r\n").encode(encoding))
    assert local.get("/schedules/s")["payload"] == "é\nb\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (schedule("every: 2h"), 5, "already given on line 4"),
        (schedule("timzone: UTC"), 5, "did you mean timezone"),
        (schedule("runsUsed: 2"), 5, "below maxRuns"),
        (schedule("note: é\x07"), 5, "control character"),
        (schedule("enabled: no"), 5, "boolean"),
        (schedule("startAt: 2027-03-25"), 5, "no time of day"),
        (schedule("cron: */5 * * * *"), 5, "put quotes"),
        (schedule("payload: !Ref x"), 5, "tag"),
        (schedule("payload: &a [*a]"), 5, "nested too deeply"),
        (schedule("payload: ${TOKEN}"), 5, "shown to viewers"),
        (schedule("payload: é").encode("cp1252"), 5, "not UTF-8"),
        (schedule("timezone: ${ZONE}"), 5, "ZONE is not set"),
        (schedule("").replace("chat/send", "no/such"), 3, "no/such is unknown"),
        (schedule("").replace("  s:", "  a b:"), 2, "not a schedule id"),
        (FILE.replace("30 2", "30 25"), 13, "cron"),
        (FILE.replace("${TOKEN}", "${TOKEN:-x}"), 7, "write a reference like"),
        (FILE + "jobs: {}", 18, "not one of"),
        ("schedules:\n\ts: {}", 2, "not tabs"),
        (schedule("overlap:\u00a0allow"), 5, "no-break space"),
        ("", 1, "needs the maps"),
    ],
)
def test_a_fault_gives_its_line_and_changes_nothing(apply, duetime, local, text, line, cause):
    error = apply(text, run=duetime.error)
    assert f"d.yaml, line {line}: " in error
    assert cause in error
    assert (len(local.items("/actions")), local.items("/schedules")) == (1, [])


def test_a_refusal_by_the_server_says_how_far_it_got(apply, duetime, local):
    local.put("/tenants/acme", plan="free")
    error = apply(FILE, "--tenant acme", run=duetime.error)
    assert "d.yaml, line 1" in error
    assert "1 of 2 changes were made" in error


_TEXTS = st.text() | st.sampled_from(
    ["NO", "1.0", "\x85" * 200, "a\n", "\uffff", "<<", "$${A}", "${A}", "null", "1e+5", " a", "="]
)
_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | _TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(_TEXTS, inner),
    max_leaves=8,
)


@settings(max_examples=60)
@given(_VALUES)
def test_any_payload_survives_an_export(payload):
    text = yaml_file.write_yaml(references.escape_references({"payload": payload}))
    read = references.expanded(yaml_file.read_yaml("file", text).values, None)
    assert json.dumps(read["payload"]) == json.dumps(payload)
