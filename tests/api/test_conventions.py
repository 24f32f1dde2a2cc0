import pytest

from duetime.core.limits import MAX_REQUEST_BYTES


@pytest.mark.parametrize(
    ("request_line", "body", "status", "code", "field"),
    [
        ("GET /nowhere", None, 404, "NOT_FOUND", None),
        ("GET /jobs/a%20b", None, 400, "INVALID_REQUEST", "jobId"),
        ("GET /jobs?limit=1001", None, 400, "INVALID_REQUEST", "limit"),
        ("GET /jobs?cursor=mine", None, 400, "INVALID_REQUEST", "cursor"),
        ("POST /service/chat/send?delay=5m", {}, 400, "INVALID_REQUEST", "delay"),
        ("POST /jobs", {"action": "chat/send", "dely": 1}, 400, "INVALID_REQUEST", "dely"),
        ("POST /jobs", b"action=chat/send", 400, "INVALID_JSON", None),
        ("POST /service/chat/send", b'{"n": NaN}', 400, "INVALID_JSON", None),
        ("POST /service/chat/send", b"[" * 5000, 400, "INVALID_REQUEST", None),
        ("POST /service/chat/send", b" " * (MAX_REQUEST_BYTES + 1), 413, "TOO_LARGE", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_the_failure_envelope(local, request_line, body, status, code, field):
    local.action()
    answer = local.call(*request_line.split(), body)
    assert (answer.status, answer.error["code"], answer.error.get("field")) == (status, code, field)
    assert local.items("/jobs") == []


def test_a_byte_order_mark_and_a_trailing_slash_are_forgiven(world):
    answer = world.call("POST", "/jobs/", b'\xef\xbb\xbf{"action": "chat/send"}\r\n')
    assert answer.data["status"] == "pending"


def test_an_unexpected_error_goes_to_the_log_and_not_to_the_caller(local, monkeypatch, caplog):
    monkeypatch.setattr(local.store, "list", lambda *_: {}["a secret"])
    answer = local.call("GET", "/jobs")
    assert (answer.status, "a secret" in answer.text) == (500, False)
    assert "a secret" in caplog.text


def test_a_large_report_is_parsed_only_once_its_token_has_passed(world):
    world.action(completion="callback")
    job_id = world.post("/jobs", action="chat/send")["jobId"]
    world.advance()
    assert world.call("POST", f"/callbacks/default/{job_id}/complete", b"[" * 50_000).status == 401
    assert world.report(world.receiver.calls[0], "complete", result="x" * 50_000).status == 200
