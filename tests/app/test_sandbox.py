import asyncio
import socket
import threading
from datetime import UTC, datetime, timedelta

import pytest

from duetime import App, Delivery
from duetime.testing import Sandbox
from tests.app import shop

NOW = datetime(2027, 3, 1, tzinfo=UTC)
QUEUE = "arn:aws:sqs:us-east-1:123456789012:orders"


@pytest.fixture(autouse=True)
def no_files_or_network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(socket, "getaddrinfo")
    yield
    assert not list(tmp_path.iterdir())


def test_a_job_runs_at_its_time_and_not_before():
    with Sandbox(shop.app, now=NOW) as box:
        ticket = shop.remind.enqueue(shop.Reminder(user=7), delay=timedelta(days=30))
        box.advance(timedelta(days=30, milliseconds=-1))
        assert box.deliveries == []
        box.advance("1ms")
        assert [(d.action, d.payload["user"]) for d in box.deliveries] == [("mail/remind", 7)]
        assert box.client.jobs.get(ticket).finished_at == box.now == NOW + timedelta(days=30)


def test_a_year_of_a_daily_schedule_runs_in_order_on_the_tests_thread():
    app, seen = App(), []

    @app.schedule("daily", cron="30 2 * * *", timezone="Europe/Paris")
    def daily(delivery: Delivery):
        assert (box.now, threading.current_thread()) == (delivery.scheduled_for, test_thread)
        seen.append(delivery.scheduled_for)

    test_thread = threading.current_thread()
    with Sandbox(app, now=NOW) as box:
        box.advance_to("2028-02-29T00:00Z")
    assert (len(seen), sorted(set(seen))) == (365, seen)


@pytest.mark.parametrize("target", ["https://receiver.example/hook", QUEUE])
def test_another_target_succeeds_unless_it_is_told_to_fail(target):
    with Sandbox(now=NOW) as box:
        box.client.actions.put("chat/send", target)
        box.fail("chat/send", times=2)
        retried = box.client.run("chat/send")
        box.advance("1h")
        box.fail("chat/send", status=400)
        refused = box.client.run("chat/send")
        box.advance("1h")
        assert [d.attempt for d in box.deliveries] == [1, 2, 3, 1]
        assert [box.client.jobs.get(t).status for t in (retried, refused)] == [
            "succeeded",
            "failed",
        ]


def test_exceptions_count_as_they_do_on_a_server():
    with Sandbox(shop.app, now=NOW) as box:
        flaky, refused = shop.flaky.enqueue(), shop.refuse.enqueue()
        box.advance("1m")
        assert [a.outcome for a in box.client.jobs.get(flaky).attempts] == ["failed", "succeeded"]
        assert [a.error for a in box.client.jobs.get(refused).attempts] == [
            "Gone: the user has left"
        ]


def test_limits_space_the_deliveries():
    app, times = App(), []
    ping = app.action("a/ping", limits={"rate": "1/m"})(lambda: times.append(box.now - NOW))
    with Sandbox(app, now=NOW) as box:
        for _ in range(3):
            ping.enqueue()
        box.advance("1h")
    assert [round(time / timedelta(minutes=1)) for time in times] == [0, 1, 2]


def test_long_work_reports_to_the_sandbox():
    with Sandbox(now=NOW) as box:
        box.client.actions.put("site/build", "https://receiver.example", completion="callback")
        ticket = box.client.run("site/build")
        box.advance("10m")
        assert box.deliveries[0].complete({"pages": 3}).status == "succeeded"
        assert box.client.jobs.get(ticket).result == {"pages": 3}


def test_two_are_open_at_once_and_a_function_enqueues_in_its_own():
    with Sandbox(shop.app, now=NOW) as first, Sandbox(shop.app, now=NOW) as second:
        shop.remind.enqueue(shop.Reminder(user=2))
        first.client.schedules.run("digest")
        first.advance("1s")
        second.advance()
        assert [d.action for d in first.deliveries] == ["schedule/digest", "mail/remind"]
        assert [d.payload["user"] for d in second.deliveries] == [2]
        assert second.now == NOW


def test_it_can_be_stepped_from_an_async_test():
    async def scenario():
        with Sandbox(shop.app) as box:
            ticket = shop.remind.enqueue(shop.Reminder(user=7), delay="1h")
            box.advance("1h")
            return box.client.jobs.get(ticket).status

    assert asyncio.run(scenario()) == "succeeded"


def test_a_failed_test_inside_a_function_reaches_the_test():
    app = App()
    stop = app.action("a/stop")(lambda: pytest.fail("from inside"))
    with pytest.raises(pytest.fail.Exception, match="from inside"), Sandbox(app) as box:  # noqa: PT012
        stop.enqueue()
        box.advance()


def test_time_does_not_go_back():
    with Sandbox(now=NOW) as box, pytest.raises(ValueError, match="is past"):
        box.advance_to(NOW - timedelta(seconds=1))
