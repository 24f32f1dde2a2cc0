"""How the real HTTP sender judges what comes back."""

import asyncio
import socket

import pytest

from tests.targets.wire import OK, exchange, then_hang_up, wire

HEAD = b"HTTP/1.1 200 OK\r\n"
WHOLE = b"Content-Length: 2\r\n\r\nok"
CUT = "… [cut]"


@pytest.mark.parametrize(
    ("answer", "response"),
    [
        (HEAD + WHOLE, "ok"),
        (HEAD + b"Policy: " + b"a" * 63_000 + b"\r\n" + WHOLE, "ok"),
        (HEAD + b"Set-Cookie: a=b\r\n" * 3500 + WHOLE, "ok"),
        (HEAD + b"Set-Cookie: a=b\r\n" * 50_000 + WHOLE, CUT),
        (HEAD + b"not a header\r\n" + WHOLE, CUT),
        (HEAD + b"Content-Length: 10\r\n\r\nok", "ok" + CUT),
        (HEAD + b"Content-Length: 1\r\n\r\nlonger", CUT),
        (HEAD + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", CUT),
        (HEAD + b"Content-Length: 2048\r\n\r\n" + b"y" * 2048, "y" * 2048),
        (HEAD + b"Content-Length: 2049\r\n\r\n" + b"y" * 2049, "y" * 2039 + CUT),
        (HEAD + b"Content-Length: 900000\r\n\r\n" + b"y" * 900_000, "y" * 2039 + CUT),
        (b"HTTP/1.1 204 No Content\r\n" + WHOLE, CUT),
        (b"HTTP/1.1 103 Early Hints\r\nLink: a\r\n\r\nHTTP/1.1 204 No Content\r\n" + WHOLE, CUT),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_2xx_succeeds_whatever_follows_it(answer, response):
    outcome, seen = exchange(then_hang_up(answer))
    assert (outcome.error, outcome.response, len(seen)) == (None, response, 1)


@pytest.mark.parametrize("beginning", [HEAD, HEAD + b"\r\nok", HEAD + b"Content-Length: 9\r\n\r\n"])
def test_the_time_out_ends_only_the_reading_of_a_2xx(beginning):
    async def story():
        async with wire() as receiver, asyncio.timeout(None) as limit:

            async def answer(writer):
                writer.write(beginning)
                limit.reschedule(asyncio.get_running_loop().time() + 0.05)

            receiver.answer = answer
            return await receiver.send()

    outcome = asyncio.run(story())
    assert (outcome.error, outcome.http_status) == (None, 200)
    assert outcome.response.endswith(CUT)


@pytest.mark.parametrize(
    ("status", "kind", "retryable"),
    [
        (404, "error", False),
        (408, "error", True),
        (429, "throttled", True),
        (500, "error", True),
        (502, "outage", True),
        (503, "outage", True),
        (504, "outage", True),
    ],
)
def test_a_failure_is_classified_by_its_status(status, kind, retryable):
    outcome, _ = exchange(b"HTTP/1.1 %d No\r\nRetry-After: 7\r\n" % status + WHOLE)
    assert (outcome.kind, outcome.retryable, outcome.retry_after) == (kind, retryable, 7000)


def test_a_refused_connection_is_an_outage():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome, _ = exchange(url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert (outcome.error, outcome.kind) == ("could not connect to the target", "outage")


@pytest.mark.parametrize("answer", [b"SSH-2.0\r\n", b"HTTP/1.1 102 Processing\r\n\r\n" * 10_000])
def test_an_answer_without_a_status_fails(answer):
    assert exchange(answer)[0].error == "the target's answer had no HTTP status line"


def test_a_kept_connection_that_was_being_closed_costs_no_attempt():
    async def story():
        async with wire() as receiver:

            async def once_for_each_connection(writer):
                if [seen.connection for seen in receiver.seen].count(writer) > 1:
                    return True
                return writer.write(OK)

            receiver.answer = once_for_each_connection
            await asyncio.gather(*(receiver.send() for _ in range(3)))
            return await receiver.send(), len(receiver.seen)

    outcome, requests = asyncio.run(story())
    assert (outcome.error, requests) == (None, 3 + 2)


@pytest.mark.parametrize("method", ["POST", "PUT", "GET"])
def test_a_new_connection_that_breaks_is_not_tried_again_within_the_attempt(method):
    outcome, seen = exchange(then_hang_up(b""), method=method)
    assert (outcome.kind, len(seen)) == ("outage", 1)
