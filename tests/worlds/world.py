"""What a scenario can do to an installation, whichever runtime it is."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from duetime.api.requests import body_of, to_event
from duetime.core.times import parse_delay, to_iso
from tests.worlds.clock import SteppedClock, ms
from tests.worlds.receiver import Receiver

OPERATOR_KEY = "operator-key-for-tests"


@dataclass
class Answer:
    status: int
    headers: dict
    text: str
    cookies: list

    @property
    def data(self):
        assert self.status == 200, self.text
        return json.loads(self.text)["data"]

    @property
    def error(self):
        assert self.status != 200, self.text
        return json.loads(self.text)["error"]


class User:
    """Calls the API with one key. `call` gives the answer, and the rest give its data."""

    def __init__(self, world, key, tenant=None):
        self.world, self.key, self.tenant = world, key, tenant

    def call(self, method, target, body=None, headers=()):
        sent = {"Authorization": self.key and f"Bearer {self.key}", "Duetime-Tenant": self.tenant}
        sent = {name: value for name, value in sent.items() if value} | dict(headers)
        if not isinstance(body, bytes):
            body = b"" if body is None else json.dumps(body).encode()
        url = urlsplit(target)
        reply = self.world.handle(to_event(method, unquote(url.path), url.query, sent, body))
        text = body_of(reply).decode()
        return Answer(reply["statusCode"], reply["headers"], text, reply.get("cookies", []))

    def get(self, path):
        return self.call("GET", path).data

    def put(self, path, **body):
        return self.call("PUT", path, body).data

    def post(self, path, **body):
        return self.call("POST", path, body).data

    def delete(self, path):
        return self.call("DELETE", path).data

    def items(self, path):
        """Every item of a list, over all its pages, once the indexes have caught up."""
        self.world.let_indexes_catch_up()
        found, cursor = [], ""
        while cursor is not None:
            page = self.get(f"{path}{'&' if '?' in path else '?'}cursor={cursor}")
            found, cursor = found + page["items"], page["nextCursor"]
        return found

    def action(self, name="chat/send", **terms):
        target = {"type": "http", "url": f"https://receiver.example/{name}"}
        return self.put(f"/actions/{name}", **{"target": target, **terms})

    def job(self, job_id):
        return self.get(f"/jobs/{job_id}")


class World(User, ABC):
    """It is also its own operator."""

    def __init__(self):
        super().__init__(self, OPERATOR_KEY)
        self.clock = SteppedClock()
        self.receiver = Receiver(self.clock)
        self._rivals = []

    @abstractmethod
    def handle(self, event):
        """The reply to an HTTP API event."""

    @abstractmethod
    def run_until(self, instant):
        """Steps the clock, doing all that falls due up to and at the instant.

        A Crash kills the process that it happens in, and the world goes on as it really would.
        """

    @abstractmethod
    def restart(self, **settings):
        """New processes on the same data, with these environment settings changed."""

    @property
    @abstractmethod
    def store(self):
        """For tests that damage or inspect what is stored."""

    def let_indexes_catch_up(self):
        return

    @property
    def now(self):
        return to_iso(self.clock.now())

    def advance(self, duration=0):
        self.run_until(self.clock.now() + parse_delay(duration))

    def advance_to(self, time):
        self.run_until(ms(time))

    def stall(self, duration):
        """Time passes and nothing runs, as in an outage."""
        self.clock.ms += parse_delay(duration)

    def within(self, tenant):
        return User(self, OPERATOR_KEY, tenant)

    def member(self, tenant, role="owner", **terms):
        """Makes the tenant if need be, and a user with a new key in it."""
        self.put(f"/tenants/{tenant}", **terms)
        return User(self, self.within(tenant).post("/keys", role=role)["key"])

    def report(self, call, verb, **body):
        """Reports on a delivery, as its receiver would."""
        token, url = call.headers["duetime-callback-token"], call.headers["duetime-callback-url"]
        return User(self, token).call("POST", f"{url}/{verb}", body)

    def before_commit(self, rival, touching=""):
        """Forces a race: `rival` runs between the reads and the commit of the next change that
        writes a key with this prefix."""
        self._rivals.append((touching, rival))

    def contested(self, commit):
        """Wraps a store's `commit`, so that `before_commit` works on it."""

        def commit_after_rival(commits):
            writes = [write for commit in commits for write in commit]
            packs_a_job = any(row and b'"packedJob"' in row.body for _, _, row in writes)
            keys = [write.key for write in writes] + ["job/"] * packs_a_job
            if self._rivals and any(key.startswith(self._rivals[0][0]) for key in keys):
                self._rivals.pop(0)[1]()
            return commit(commits)

        return commit_after_rival
