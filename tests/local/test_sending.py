"""The process that sends a server's HTTP deliveries, with a real receiver."""

import asyncio
import sys
from contextlib import asynccontextmanager, suppress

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


@pytest.mark.parametrize("command", [("/no/such/program",), (sys.executable, "-c", "")])
def test_jobs_wait_while_the_process_cannot_start(monkeypatch, caplog, command):
    monkeypatch.setattr(parent, "_COMMAND", command)

    async def story():
        async with sent_by_a_process() as receiver:
            return await receiver.sender(delivery_to(Target(type="http")))

    assert asyncio.run(story()).kind == "unsent"
    assert "the sending process" in caplog.text
