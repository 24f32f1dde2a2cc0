"""The real HTTP sender, against a listener of the test's own."""

import asyncio
import socket
from ipaddress import ip_address

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from duetime.core import addresses
from duetime.targets.http import HttpSender


@pytest.fixture
def deliver(local):
    """Runs jobs whose URLs are given with {port} for the listener's, and gives what it saw."""

    def run(urls, answer=None, user=local, **terms):
        seen, jobs = [], []

        async def listen(request):
            seen.append(request)
            return await answer(request) if answer else web.Response()

        async def story():
            sender = local.installation.targets["http"] = HttpSender(local.clock)
            async with RawTestServer(listen, host="127.0.0.1") as server:
                for url in urls:
                    target = {"type": "http", "url": url.format(port=server.port)}
                    user.action(target=target, **terms)
                    job_id = user.post("/jobs", action="chat/send")["jobId"]
                    await local.settle(local.clock.now())
                    jobs.append(user.job(job_id))
                await sender.close()

        asyncio.run(story())
        return seen, jobs

    return run


@pytest.fixture
def names(monkeypatch):
    """A resolver that knows only the names put in this map, each with its answers in turn."""
    known = {}

    def getaddrinfo(host, port, *_, **__):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        address = known[host].pop(0)
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return [
            (family, socket.SOCK_STREAM, 6, "", (address, port, 0, 0)[: 4 if ":" in address else 2])
        ]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return known


HERE = "http://127.0.0.1:{port}/hook"


def test_a_redirect_is_not_followed(deliver):
    async def redirect(request):
        return web.Response(status=307, headers={"Location": "/elsewhere"})

    seen, (job,) = deliver([HERE], redirect)
    assert [request.path for request in seen] == ["/hook"]
    assert (job["status"], job["attempts"][0]["httpStatus"]) == ("failed", 307)


def test_no_target_is_sent_cookies(deliver, names):
    async def set_cookie(request):
        return web.Response(headers={"Set-Cookie": "session=secret; Path=/"})

    names["app.example"] = ["127.0.0.1"]
    seen, _ = deliver(["http://app.example:{port}/a", "http://app.example:{port}/b"], set_cookie)
    assert [request.headers.get("Cookie") for request in seen] == [None, None]


def test_an_endless_response_is_cut_off_and_its_beginning_kept(deliver):
    async def endless(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(b"y" * 10_000)

    _, (job,) = deliver([HERE], endless)
    assert (job["status"], job["attempts"][0]["response"]) == ("succeeded", "y" * 2039 + "… [cut]")


def test_a_target_that_never_answers_times_out_and_is_retried(deliver):
    async def stall(request):
        await asyncio.Event().wait()

    _, (job,) = deliver([HERE], stall, timeoutSeconds=0.05)
    assert (job["status"], job["error"]) == ("pending", "no answer within 0.05 s")


def test_a_broken_connection_is_retried_and_its_error_keeps_the_url_secret(deliver):
    async def hang_up(request):
        request.transport.abort()
        return web.Response()

    _, (job,) = deliver(["http://user:hunter2hunter2@127.0.0.1:{port}/hook?token=abc"], hang_up)
    assert job["status"] == "pending"
    assert "connection broke" in job["error"]
    assert not any(secret in str(job) for secret in ("hunter2", "token=", "127.0.0.1"))


def test_a_url_is_sent_as_it_was_written(deliver):
    query = "sig=a%2Fb%3D%3D&path=%7Ex"
    (request,), _ = deliver([f"{HERE}?{query}"])
    assert request.raw_path == f"/hook?{query}"


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1"),
        *("169.254.169.254", "100.64.0.1", "224.0.0.1", "255.255.255.255"),
        *("::1", "::", "fe80::1", "fd00:ec2::254", "fec0::1", "ff02::1", "::127.0.0.1"),
        *("::ffff:127.0.0.1", "::ffff:10.0.0.1", "64:ff9b::7f00:1", "2002:a00:1::"),
    ],
)
def test_a_tenant_cannot_register_an_address_that_is_not_public(local, address):
    host = f"[{address}]" if ip_address(address).version == 6 else address
    terms = {"target": {"type": "http", "url": f"http://{host}/hook"}}
    refusal = local.member("acme").call("PUT", "/actions/chat/send", terms)
    assert refusal.error["code"] == "ADDRESS_NOT_ALLOWED"


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:8.8.8.8"])
def test_public_addresses_are_judged_so(address):
    assert addresses.is_public(address)


@pytest.mark.parametrize(
    ("host", "answer"),
    [
        ("innocent.example", "127.0.0.1"),
        ("innocent.example", "::ffff:127.0.0.1"),
        ("2130706433", "127.0.0.1"),
        ("0x7f.1", "127.0.0.1"),
        ("127.1", "127.0.0.1"),
    ],
)
def test_a_tenants_name_cannot_lead_to_loopback(local, deliver, names, host, answer):
    names[host] = [answer]
    seen, (job,) = deliver([f"http://{host}:{{port}}/hook"], user=local.member("acme"))
    assert (seen, job["status"]) == ([], "failed")


def test_a_changed_dns_answer_is_judged_again(local, deliver, names, monkeypatch):
    monkeypatch.setattr(addresses, "is_public", lambda text: str(ip_address(text)) == "127.0.0.1")
    names["fickle.example"] = ["127.0.0.1", "127.0.0.2"]
    acme, url = local.member("acme"), "http://fickle.example:{port}/hook"
    assert deliver([url], user=acme)[1][0]["status"] == "succeeded"
    seen, (job,) = deliver([url], user=acme)
    assert (seen, job["status"]) == ([], "failed")
    assert "private" in job["error"]
