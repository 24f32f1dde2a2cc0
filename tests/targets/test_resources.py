"""Duetime's own shortages make jobs wait, and no target can use up what the others need."""

import asyncio
import errno
import gc
import socket
import sys
import threading
from contextlib import suppress

import pytest

from duetime.targets import connections, resources
from tests.targets.wire import OK, exchange, then_hang_up, wire


@pytest.fixture
def few_descriptors(monkeypatch):
    """Room for eight deliveries, two idle connections and two look-ups for each tenant."""
    monkeypatch.setattr(resources.resource, "getrlimit", lambda _: (16, 16))


@pytest.fixture
def slow_names(monkeypatch):
    """Every name leads to loopback, and those that begin with "slow" only once this is set."""
    released = threading.Event()

    def getaddrinfo(host, port, *_):
        if host.startswith("slow"):
            released.wait(30)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    yield released
    released.set()


@pytest.mark.parametrize("number", [errno.EMFILE, errno.ENFILE, errno.ENOBUFS])
def test_a_socket_that_the_system_refuses_leaves_the_job_unsent(monkeypatch, caplog, number):
    def refuse(_):
        raise OSError(number, "refused")

    monkeypatch.setattr(connections, "_public_socket", refuse)
    monkeypatch.setattr(resources.deliveries, "_quiet_until", 0)
    assert [exchange(trusted=False)[0].kind for _ in range(3)] == ["unsent"] * 3
    assert caplog.text.count("jobs are waiting") == 1


def test_deliveries_and_idle_connections_keep_to_their_shares(few_descriptors):
    async def story():
        async with wire() as receiver:
            first = await asyncio.gather(*(receiver.send() for _ in range(10)))
            await asyncio.gather(*(receiver.send() for _ in range(8)))
            return first, {seen.connection for seen in receiver.seen}

    outcomes, used = asyncio.run(story())
    assert [outcome.error and outcome.kind for outcome in outcomes] == [None] * 8 + ["unsent"] * 2
    assert len(used) == 8 + 6  # Two were kept for the second round.


def test_slow_names_hold_up_no_other_name(slow_names):
    async def story():
        async with wire() as receiver, asyncio.timeout(20):
            slow = asyncio.gather(*(receiver.send(f"http://slow{n}:{{port}}") for n in range(60)))
            await asyncio.sleep(0)
            quick = await receiver.send("http://quick:{port}")
            assert (quick.error, len(receiver.seen)) == (None, 1)
            slow_names.set()
            assert not any(outcome.error for outcome in await slow)

    asyncio.run(story())


def test_one_tenants_look_ups_are_bounded_even_once_abandoned(few_descriptors, slow_names):
    async def story():
        async with wire() as receiver:
            for n in range(2):
                with pytest.raises(TimeoutError):
                    await asyncio.wait_for(receiver.send(f"http://slow{n}:{{port}}"), 0.02)
            assert (await receiver.send("http://slow:{port}")).kind == "unsent"
            assert not (await receiver.send("http://quick:{port}", job={"tenant": "acme"})).error

    asyncio.run(story())


async def silence(writer):
    pass


@pytest.mark.parametrize(
    "answer",
    [OK, then_hang_up(b""), then_hang_up(OK.replace(b": 0", b": 9")), silence, "refusal"],
    ids=["answered", "hung up", "cut", "silent", "refused"],
)
def test_a_payload_is_let_go_without_waiting_for_the_collector(answer):
    payload = b'"%s"' % (b"x" * 100_000)

    async def deliver(receiver):
        with suppress(TimeoutError):
            async with asyncio.timeout(0.05 if answer is silence else 20):
                await receiver.send(payload=payload)

    async def story():
        async with wire(answer) as receiver:
            if answer == "refusal":
                receiver.port = deaf.getsockname()[1]
            before = sys.getrefcount(payload)
            await asyncio.create_task(deliver(receiver))
            for _ in range(5):
                await asyncio.sleep(0)
            return sys.getrefcount(payload) - before

    gc.disable()
    try:
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            assert asyncio.run(story()) == 0
    finally:
        gc.enable()
