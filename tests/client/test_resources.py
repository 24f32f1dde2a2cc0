import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest

from duetime import Client, Conflict, Invalid, NotFound, Retry
from duetime.local.folder import Folder
from tests.client import keywords


def test_a_job_takes_a_timedelta_or_a_datetime(world, client):
    client.run("chat/send", {"n": 1}, delay=timedelta(minutes=10))
    client.run("chat/send", time=datetime(2027, 3, 1, 17, tzinfo=timezone(timedelta(hours=8))))
    world.advance("2h")
    assert world.receiver.times == ["2027-03-01T08:10:00Z", "2027-03-01T09:00:00Z"]
    assert [call.payload for call in world.receiver.calls] == [{"n": 1}, {}]


@pytest.mark.parametrize("payload", [None, [], 2**80, {"snake_case": "", "é😀": [1.0, None]}])
def test_a_payload_comes_back_as_it_went(client, payload):
    ticket = client.run("chat/send", payload, delay="1h")
    assert repr(client.jobs.get(ticket.job_id).payload) == repr(payload)


def test_errors_carry_their_kind_code_and_field(client):
    with pytest.raises(Invalid, match="no UTC offset") as naive:
        client.run("chat/send", time=datetime(2027, 3, 2))
    with pytest.raises(Invalid) as unknown:
        client.run("chat/sned")
    assert (naive.value.field, unknown.value.code) == ("time", "UNKNOWN_ACTION")
    job_id = client.jobs.cancel(client.run("chat/send", delay="1h").job_id).job_id
    with pytest.raises(Conflict):
        client.jobs.abort(job_id)
    with pytest.raises(Invalid, match="can't be written as JSON"):
        client.run("chat/send", {"lock": object()})


def test_an_id_cannot_reach_another_route(client):
    client.works.put("blog", "chat/send", last_request_data={"topic": "tea"})
    client.works.put_schedule("blog", cadence="daily")
    with pytest.raises(Invalid, match="not a valid work id"):
        client.works.delete("blog/schedule")
    assert client.works.get_schedule("blog").schedule.status == "active"


def test_a_schedule_goes_through_its_whole_life(world, client):
    hour = timedelta(hours=1)
    made = client.schedules.put(
        "sync", "chat/send", every=hour, grace_seconds=hour, retry=Retry(max_attempts=2)
    )
    assert (made.next_run_at, made.grace_seconds) == (datetime(2027, 3, 1, 9, tzinfo=UTC), 3600)
    assert client.schedules.pause("sync").status == "paused"
    assert client.schedules.resume("sync").status == "active"
    ticket = client.schedules.run("sync")
    world.advance("3h")
    assert client.jobs.wait(ticket.job_id).status == "succeeded"
    assert client.schedules.backfill("sync", made.next_run_at, made.next_run_at + hour).count == 2
    client.schedules.delete("sync")
    with pytest.raises(NotFound):
        client.schedules.get("sync")


def test_a_tenant_is_billed_for_its_work(world, client):
    client.actions.put("site/generate", "https://receiver.example/site", shared=True)
    client.tenants.put("acme", plan="free")
    acme = client.within("acme")
    acme.works.put("blog", "site/generate", last_request_data={"topic": "tea"})
    acme.works.put_schedule("blog", cadence="hourly", billing_mode="usage")
    world.advance("2h")
    world.let_indexes_catch_up()
    assert [entry.amount_cents for entry in acme.usage.list()] == [500, 500]
    assert acme.usage.total_cents(to=datetime(2027, 3, 1, 9, 30, tzinfo=UTC)) == 500
    assert len(acme.usage.csv().splitlines()) == 3
    assert client.tenants.put("acme", plan=None).plan is None


def test_waiting_gives_up_at_its_timeout(client):
    ticket = client.run("chat/send", delay="1h")
    with pytest.raises(TimeoutError, match="still pending"):
        client.jobs.wait(ticket.job_id, timeout=0)


def test_a_folder_needs_a_store_and_no_server(tmp_path):
    with pytest.raises(NotFound, match="duetime init"):
        Client(path=tmp_path)
    assert not list(tmp_path.iterdir())
    Folder(tmp_path).create()
    with Client(path=tmp_path) as client:
        assert client.run("system/echo").status == "pending"


def test_the_keyword_arguments_are_the_fields_of_the_models():
    assert keywords.FILE.read_text() == keywords.source(), "run python -m tests.client.keywords"


def test_a_client_for_a_url_loads_no_server_code():
    program = (
        "import sys; from duetime import Client, Delivery; "
        "Client('https://duetime.example', 'key'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    server = ("boto", "aiohttp", "aws_lambda", "duetime.api", "duetime.service", "duetime.local")
    assert [name for name in loaded if name.startswith(server)] == []
