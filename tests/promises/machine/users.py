"""What users do. A request that meets a fault is sent again, as a careful client would."""

from contextlib import suppress
from itertools import count
from unittest.mock import patch

from duetime.core.records.jobs import Job
from tests.promises.machine.expected_schedule import PERIODS, SECOND
from tests.promises.machine.model import RETRY_SECONDS, TENANT
from tests.worlds.receiver import Crash
from tests.worlds.world import User

WORK = "work:w"


class Users:
    def __init__(self, simulation):
        self.simulation, self.world, self.model = simulation, simulation.world, simulation.model
        self.user = self.world.within(TENANT)
        self._numbers = count()
        self.world.put(f"/tenants/{TENANT}", notifyAction="app/told")
        for action in ("app/told", "app/quick", "app/long"):
            self.put_action(action)
        self.put_work("app/long", large=False)

    def send(self, method, path, body=None, token=None, done_if=None):
        """The reply's data, or False if refused. `done_if` is how a needless repeat is answered."""
        user = User(self.world, token) if token else self.user
        request = method, path, body, {"Idempotency-Key": str(next(self._numbers))}
        commits, repeated = self.simulation.injector.commits, False
        with patch.object(self.model, "user_is_waiting", True):
            while not (answer := _try(user, request)) or _unavailable(answer):
                repeated = self.simulation.injector.commits > commits
                if not answer:
                    self.simulation.revive()
        if answer.status == 200:
            return answer.data
        assert answer.status in (400, 404, 409), answer.text
        assert answer.error["code"] != "INVALID_REQUEST", answer.text
        return repeated and answer.status == done_if

    def payload(self, large):
        return {"edition": next(self._numbers), "filling": "x" * 3000 * large}

    def put_action(self, action, concurrency=None, per_minute=None):
        url = f"https://receiver.example/{next(self._numbers)}"
        spec = {
            "target": {"type": "http", "url": url},
            "retry": {"maxAttempts": 3, "delaySeconds": RETRY_SECONDS, "backoff": 1},
            "limits": {"concurrency": concurrency, "rate": per_minute and f"{per_minute}/m"},
        }
        if action == "app/long":
            spec |= {"completion": "callback", "timeoutSeconds": 100}
        assert self.send("PUT", f"/actions/{action}", spec)
        expected = self.model.expected_actions[action]
        expected.url, expected.concurrency, expected.per_minute = url, concurrency, per_minute

    def switch_action(self, action, paused):
        assert self.send("POST", f"/actions/{action}/{'pause' if paused else 'resume'}")
        self.model.expected_actions[action].paused = paused

    def submit(self, action, large, delays):
        now = self.world.clock.ms
        orders = [
            {"action": action, "payload": self.payload(large), "time": now + delay * SECOND}
            for delay in delays
        ]
        tickets = self.send("POST", "/jobs/batch", {"jobs": orders})["items"]
        for order, ticket in zip(orders, tickets, strict=True):
            self.model.accept(ticket["jobId"])
            self.model.orders[ticket["jobId"]] = order

    def stop_job(self, verb, pick):
        job = self._job({"cancel": "pending", "abort": "running"}[verb], pick)
        if job and self.send("POST", f"/jobs/{job.id}/{verb}", done_if=409):
            self.model.stopped.add(job.id)

    def retry_job(self, pick):
        job = self._job("failed", pick)
        if job and self.send("POST", f"/jobs/{job.id}/retry", done_if=409):
            self.model.retried.add(job.id)
            self.model.charges.pop(job.id, None)
            self.model.accept(job.id, self.model.expected_schedule_of(job) and job.schedule_id)
            if not self.model.job(job.id).incarnation:
                last = self.model.starts.get(
                    (job.id, job.attempts[-1].number if job.attempts else 0)
                )
                self.model.orders[job.id] = last and last.spec

    def put_schedule(self, id, timing, starts_in, large, enabled, **spec):
        spec |= self._timing(id, timing, starts_in) | {"payload": self.payload(large)}
        if spec.get("missed") == "delay" and "cron" in spec:
            del spec["missed"]
        if self.send("PUT", f"/schedules/{id}", spec | {"enabled": enabled}):
            self.model.set_spec(id, spec, enabled)

    def put_work(self, action, large):
        content = {"action": action, "payload": self.payload(large)}
        self.send("PUT", "/works/w", {"action": action, "lastRequestData": content["payload"]})
        self._work = content
        if expected := self.model.expected_schedules.get(WORK):
            self.model.set_spec(WORK, expected.spec | content)

    def put_work_schedule(self, starts_in, enabled, **spec):
        if starts_in is not None:
            spec["startAt"] = self.world.clock.ms + starts_in * SECOND
        if self.send("PUT", "/works/w/schedule", spec | {"enable": enabled}):
            kept = self.model.expected_schedules.get(WORK)
            self.model.set_spec(WORK, (kept.spec if kept else self._work) | spec, enabled)

    def switch(self, pick, enabled):
        id = self._schedule(pick)
        if id == WORK:
            self.put_work_schedule(
                None, enabled, cadence=self.model.expected_schedules[id].timing[0]
            )
        elif self.send("POST", f"/schedules/{id}/{'resume' if enabled else 'pause'}"):
            self.model.set_spec(id, enabled=enabled)
            if not enabled:
                self.model.expected_schedules[id].pause()

    def delete(self, pick):
        id = self._schedule(pick)
        if self.send("DELETE", _path(id), done_if=404):
            self.model.end(id)

    def run_now(self, pick):
        id = self._schedule(pick)
        if ticket := self.send("POST", f"{_path(id)}/run"):
            self.model.accept(ticket["jobId"], id)

    def backfill(self, pick, number):
        id, now = self._schedule(pick), self.world.clock.ms
        if expected := self.model.expected_schedules.get(id):
            period = {"from": now - number * min(expected.period, PERIODS["30s"]), "to": now}
            reply = self.send("POST", f"/schedules/{id}/backfill", period)
            for ticket in reply["items"] if reply else ():
                self.model.accept(ticket["jobId"], id)

    def change_plan(self, most, cents):
        code = f"p{most}-{cents}"
        if most is not None:
            plan = {"maxWorks": most, "cadences": ["hourly", "monthly"], "usagePriceCents": cents}
            self.send("PUT", f"/plans/{code}", plan)
        self.send("PUT", f"/tenants/{TENANT}", {"plan": None if most is None else code})
        self.model.price = None if most is None else cents

    def dispatch(self):
        self.send("POST", "/dispatch")

    def _timing(self, id, timing, starts_in):
        """Without a new start, an edit of a schedule that exists leaves its timing alone."""
        if starts_in == "keep" and (expected := self.model.expected_schedules.get(id)):
            kept = expected.spec
            return {name: kept[name] for name in ("every", "cron", "startAt") if name in kept}
        if isinstance(starts_in, int):
            return timing | {"startAt": self.world.clock.ms + starts_in * SECOND}
        return timing

    def _job(self, status, pick):
        return self.simulation.choose(
            [job for job in self.model.all(Job) if job.status == status], pick
        )

    def _schedule(self, pick):
        schedule = self.simulation.choose(
            [*map(self.model.schedule, self.model.expected_schedules)], pick
        )
        return schedule.id if schedule else "a"


def _try(user, request):
    with suppress(Crash):
        return user.call(*request)


def _unavailable(answer):
    return answer.status == 503 and answer.error["code"] == "UNAVAILABLE"


def _path(id):
    return "/works/w/schedule" if id == WORK else f"/schedules/{id}"
