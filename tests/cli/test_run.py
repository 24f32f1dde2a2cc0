import json

import pytest


@pytest.mark.parametrize(
    ("flags", "payload"),
    [
        ("", {}),
        ("--chat-key ctx_1 --text 'to night'", {"chatKey": "ctx_1", "text": "to night"}),
        ("--n 007 --on true --empty ''", {"n": "007", "on": "true", "empty": ""}),
        ("--by -5 --user_id=a=b --mode=--wait", {"by": "-5", "userId": "a=b", "mode": "--wait"}),
        ("--text '-- and so on' --chatKey 😀", {"text": "-- and so on", "chatKey": "😀"}),
        ("""--payload '{"n": 1}' --text hi""", {"n": 1, "text": "hi"}),
        ("""--payload '{"time": "noon", "url": 1}'""", {"time": "noon", "url": 1}),
        ("--payload null", None),
    ],
)
def test_free_flags_become_text_fields_of_the_payload(duetime, local, flags, payload):
    duetime(f"run chat send {flags}")
    local.advance()
    assert [call.payload for call in local.receiver.calls] == [payload]


@pytest.mark.parametrize(
    "timing", ["--delay 600000", "--delay 10m", "--time 2027-03-01T16:10+08:00"]
)
def test_a_job_runs_at_the_time_given(duetime, local, timing):
    duetime(f"run chat/send {timing}")
    local.advance("1h")
    assert local.receiver.times == ["2027-03-01T08:10:00Z"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_payload_comes_from_a_file_or_standard_input(duetime, local, tmp_path, encoding):
    (tmp_path / "p.json").write_text('{"é": 1}\r\n', encoding)
    duetime("run chat send --payload @p.json")
    duetime("run chat send --payload -", input='{"é": 1}')
    local.advance()
    assert [call.payload for call in local.receiver.calls] == [{"é": 1}] * 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("chat", "not a service and an action"),
        ("chat send --text two words", "put quotes around"),
        ("chat send --text", "--text needs a value"),
        ("chat send --urgent --text hi", "--urgent needs a value"),
        ("chat send --tag a --tag b", "given twice"),
        ("chat send --payload {n:1}", "--payload is not JSON"),
        ("chat send --payload @nowhere.json", "can't read nowhere.json"),
        ("chat send --payload [] --text hi", "not a JSON object"),
        ("""chat send --payload '{"text": 1}' --text hi""", "both in --payload and a flag"),
        ("chat send --time 2027-03-25T21:00", "has no UTC offset"),
        ("chat send --delay 5m --time 1900000000", "both given"),
        ("chat sned", "duetime action set chat/sned"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(duetime, local, line, cause):
    assert cause in duetime.error(f"run {line}")
    assert local.items("/jobs") == []


@pytest.mark.parametrize("name", ["path", "url", "agent", "tenant"])
@pytest.mark.parametrize("line", ["run chat send --{} x", "run --{}=x chat send"])
def test_a_connection_option_after_run_is_refused_with_both_remedies(duetime, name, line):
    error = duetime.error(line.format(name))
    assert f"duetime --{name} VALUE run" in error
    assert f"""--payload '{{"{name}": """ in error


@pytest.mark.parametrize(
    ("flag", "meant"),
    [
        ("--at 2027-03-25T21:00Z", "--time"),
        ("--run-at tonight", "--time"),
        ("--scheduled-for friday", "--time"),
        ("--Time 1900000000", "--time"),
        ("--tiem 09:30", "--time"),
        ("--date 2027-03-25", "--time or --delay"),
        ("--send-in 2h", "--time or --delay"),
        ("--dealy 5m", "--delay"),
        ("--in '5 minutes'", "--delay"),
        ("--delay-seconds 30", "--delay"),
        ("--job-delay 30s", "--delay"),
        ("--every 1h --delay 5m", "`duetime schedule set`"),
        ("--paylod {}", "--payload"),
    ],
)
def test_a_mistaken_time_option_is_refused(duetime, local, flag, meant):
    assert f"Did you mean {meant}?" in duetime.error(f"run chat send {flag}")
    assert local.items("/jobs") == []


@pytest.mark.parametrize(
    "flags", ["--times 3", "--relay eu", "--expires-at 2030-01-01", "--at home --delay 1h"]
)
def test_a_flag_that_is_plainly_a_field_is_accepted(duetime, local, flags):
    duetime(f"run chat send {flags}")
    assert [*local.items("/jobs")[0]["payload"].values()] == [flags.split()[1]]


def test_wait_tells_each_attempt_and_exits_with_the_outcome(duetime, local):
    local.receiver.answers = [(503, b"busy", None), 200]
    output = duetime("run chat send --wait")
    assert all(part in output for part in ("Attempt 1", "503", "busy", "Attempt 2", "succeeded"))
    local.receiver.default = 500
    failed = duetime.run("run chat send --max-attempts 2 --wait --json")
    assert (failed.exit_code, len(json.loads(failed.stdout)["data"]["attempts"])) == (1, 2)


def test_json_is_the_apis_envelope(duetime, local):
    job_id = json.loads(duetime("run chat send --delay 1h --json"))["data"]["jobId"]
    assert json.loads(duetime(f"job info {job_id} --json")) == json.loads(
        local.call("GET", f"/jobs/{job_id}").text
    )
    assert json.loads(duetime.error("--json run chat send --delay soon")) == json.loads(
        local.call("POST", "/jobs", {"action": "chat/send", "delay": "soon"}).text
    )
