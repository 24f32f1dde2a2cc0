from datetime import timedelta

import pytest

from duetime import Changed, Client, Invalid, NotFound, Unavailable
from duetime.client.transport import NoAnswer
from tests.client.test_faults import Flaky


def test_an_update_changes_what_it_is_given_and_none_resets(client):
    retry = {"max_attempts": 2, "backoff": 2}
    client.schedules.put("s", "chat/send", 1, every="1h", tags=("a",), note="n", retry=retry)
    ten_minutes = timedelta(minutes=10)
    after = client.schedules.update(
        "s", note=None, retry={"backoff": None}, expire_after=ten_minutes
    )
    assert (after.payload, after.tags, after.note, after.expire_after) == (1, ["a"], None, 600_000)
    assert after.spec["retry"] == {"maxAttempts": 2}
    with pytest.raises(NotFound):
        client.schedules.update("other", note="n")


def test_a_stale_etag_is_refused(client):
    action = client.actions.get("chat/send")
    schedule = client.schedules.put("s", "chat/send", every="1h")
    work = client.works.put("w", "chat/send", last_request_data=1)
    timing = client.works.put_schedule("w", cadence="daily")
    changes = [
        lambda: client.actions.update("chat/send", limits={"rate": "1/s"}, if_match=action.etag),
        lambda: client.schedules.put("s", "chat/send", every="2h", if_match=schedule.etag),
        lambda: client.works.put("w", "chat/send", last_request_data=2, if_match=work.etag),
        lambda: client.works.put_schedule("w", cadence="weekly", if_match=timing.etag),
    ]
    for change in changes:
        change()
    for change in [*changes, lambda: client.schedules.delete("s", if_match=schedule.etag)]:
        with pytest.raises(Changed):
            change()
    with pytest.raises(Invalid, match="not an ETag"):
        client.schedules.delete("s", if_match="")


def test_a_lost_answer_is_not_reported_as_someone_elses_change(local, pauses):
    etag = local.action()["etag"]
    client = Client(key=local.key, transport=Flaky(local, NoAnswer("reset")))
    with pytest.raises(Unavailable):
        client.actions.update("chat/send", note="mine", if_match=etag)
