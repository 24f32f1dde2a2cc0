"""The process that sends a server's HTTP deliveries, with a real receiver."""

import asyncio
import signal
import sys
from contextlib import asynccontextmanager, suppress

import psutil
import pytest

from duetime.core.records.actions import Target
from duetime.local.sending import parent
from duetime.service.delivery import Callback
from tests.targets.wire import OK, delivery_to, wire


@asynccontextmanager
async def sent_by_a_process(answer=OK):
    process = parent.SendingProcess()
    running = asyncio.create_task(process.run())
    async with wire(answer) as receiver, asyncio.timeout(60):
        await process.started.wait()
        own, receiver.sender = receiver.sender, process
        try:
            yield receiver
        finally:
            receiver.sender = own
            running.cancel()
            await asyncio.wait([running])


def test_each_of_many_deliveries_arrives_whole_and_gets_its_own_answer():
    payloads = [f'"{n} é\\n{"x" * (n % 7 == 0) * 200_000}"'.encode() for n in range(100)]

    async def story():
        async with sent_by_a_process() as receiver:

            async def echo_the_beginning(writer):
                body = next(s.body for s in reversed(receiver.seen) if s.connection is writer)
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n" + body[:3])

            receiver.answer = echo_the_beginning
            callback = Callback("http://127.0.0.1/callbacks", "a-token")
            sends = (receiver.send(payload=each, callback=callback) for each in payloads)
            return await asyncio.gather(*sends), receiver.seen

    outcomes, seen = asyncio.run(story())
    assert [outcome.response for outcome in outcomes] == [each[:3].decode() for each in payloads]
    assert sorted(each.body for each in seen) == sorted(payloads)
    assert {each.headers["duetime-callback-token"] for each in seen} == {"a-token"}


def test_an_odd_answer_comes_back_as_it_was_judged():
    answer = b"HTTP/1.1 429 x\r\nRetry-After: 1e300\r\nContent-Length: 3\r\n\r\n\xff\xed\x00"

    async def story():
        async with sent_by_a_process(answer) as far, wire(answer) as near:
            return await far.send(), await near.send()

    from_the_process, from_here = asyncio.run(story())
    assert from_the_process == from_here
    assert from_here.kind == "throttled"


def test_the_guard_on_private_addresses_holds():
    async def story():
        async with sent_by_a_process() as receiver:
            return await receiver.send(trusted=False), receiver.seen

    outcome, seen = asyncio.run(story())
    assert ("loopback" in outcome.error, seen) == (True, [])


@pytest.mark.parametrize(("beginning", "status"), [(b"HTTP/1.1 200 OK\r\n", 200), (b"", None)])
def test_a_time_out_hangs_up_and_keeps_a_status_that_has_come(beginning, status):
    async def story():
        async with sent_by_a_process() as receiver:

            async def answer(writer):
                writer.write(beginning)
                limit.reschedule(asyncio.get_running_loop().time() + 0.2)

            receiver.answer, judged = answer, None
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as limit:
                    judged = (await receiver.send()).http_status
            while receiver.open:
                await asyncio.sleep(0.01)
            return judged

    assert asyncio.run(story()) == status


@pytest.mark.parametrize("program", [None, "", "import time; time.sleep(600)"])
def test_jobs_wait_while_the_process_cannot_start(monkeypatch, caplog, program):
    command = ("/no/such/program",) if program is None else (sys.executable, "-c", program)
    monkeypatch.setattr(parent, "_MOST_SILENT_SECONDS", 1)
    monkeypatch.setattr(parent, "_COMMAND", command)

    async def story():
        async with sent_by_a_process() as receiver:
            return await receiver.sender(delivery_to(Target(type="http")))

    assert asyncio.run(story()).kind == "unsent"
    assert "the sending process" in caplog.text


def the_child():
    (child,) = (c for c in psutil.Process().children() if c.cmdline() == list(parent._COMMAND))
    return child


def test_a_time_out_counts_from_when_a_slow_process_took_the_delivery_up():
    async def story():
        async with sent_by_a_process() as receiver:
            the_child().suspend()
            asyncio.get_running_loop().call_later(1.5, the_child().resume)
            async with asyncio.timeout(1):
                return await receiver.send()

    assert asyncio.run(story()).http_status == 200


def test_a_process_that_hangs_is_replaced_and_its_deliveries_handed_back(monkeypatch):
    async def story():
        async with sent_by_a_process() as receiver:
            the_child().suspend()
            with monkeypatch.context() as patches:
                patches.setattr(parent, "_MOST_SILENT_SECONDS", 1)
                lost = await receiver.send()
            while (outcome := await receiver.send()).kind == "unsent":
                await asyncio.sleep(0.05)
            return lost.kind, outcome.http_status, len(receiver.seen)

    assert asyncio.run(story()) == ("crashed", 200, 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_stops_the_server_leaves_the_process_to_finish(number):
    async def story():
        async with sent_by_a_process() as receiver:
            the_child().send_signal(number)
            return await receiver.send()

    assert asyncio.run(story()).http_status == 200


def test_a_server_whose_process_cannot_start_is_not_healthy(local, monkeypatch):
    monkeypatch.setattr(parent, "_COMMAND", ("/no/such/program",))

    async def story():
        dispatching = asyncio.create_task(local.installation.dispatch())
        while local.call("GET", "/health").status == 200:
            await asyncio.sleep(0.01)
        dispatching.cancel()

    asyncio.run(asyncio.wait_for(story(), 30))
    assert local.call("GET", "/health").error["code"] == "DISPATCHER_SILENT"
