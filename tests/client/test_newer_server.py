"""A reply from a newer release is readable: new words, new fields, and looser rules."""

import json

import pytest

from duetime import Client
from duetime.client.transport import InProcess


@pytest.fixture
def newer(local):
    """Makes a client whose every reply has had these fields put into its record."""

    def client(**fields):
        def handle(event):
            reply = local.handle(event)
            envelope = json.loads(reply["body"])
            for record in envelope["data"].get("items", [envelope["data"]]):
                record.update(fields)
            return reply | {"body": json.dumps(envelope)}

        return Client(key=local.key, transport=InProcess(handle, lambda: None))

    local.action()
    return client


def test_a_new_status_is_read_as_its_word(local, newer):
    local.post("/jobs", action="chat/send")
    local.advance()
    [job] = newer(status="archived", origin="import", colour="red").jobs.list()
    assert (job.status, job.origin, job.attempts[0].started_at.year) == ("archived", "import", 2027)
    assert json.loads(job.model_dump_json())["status"] == "archived"


def test_no_validator_of_a_request_runs_on_a_schedule(local, newer):
    local.put("/schedules/s", action="chat/send", every="1h")
    new = {"cron": "at sunrise", "timezone": "Moon/Tycho", "retry": {"maxAttempts": 99, "x": 1}}
    schedule = newer(**new, overlap="merge").schedules.get("s")
    assert (schedule.cron, schedule.timezone) == ("at sunrise", "Moon/Tycho")
    assert (schedule.retry.max_attempts, schedule.overlap) == (99, "merge")


def test_a_new_kind_of_target_is_read_with_its_fields(newer):
    target = newer(target={"type": "kafka", "topic": "t"}).actions.get("chat/send").target
    assert (target.type, target.topic) == ("kafka", "t")
    target = newer(target={"type": "http", "url": "h3://a", "x": 1}).actions.get("chat/send").target
    assert (target.url, target.method) == ("h3://a", "POST")
