"""Deploys release 0.1.0 to the emulator, leaves work in it, and deploys the working tree over it.

That release can't call a private address, so its actions deliver to a queue.
"""

import json
import subprocess
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from tests.emulator.assembly import NAME, synthesize
from tests.emulator.ministack import ROOT, wait_for
from tests.emulator.stack import DeployedStack

RELEASE = "42e9692"
BACKFILL_RUNS = 6
DISTANT_SECONDS = 420
# How far ahead of its time a tick can find a job.
LOOKAHEAD_SECONDS = 150


class Inbox:
    """The queue that the actions deliver to."""

    def __init__(self, ministack):
        self._sqs = ministack.client("sqs")
        self._url = self._sqs.create_queue(QueueName="inbox")["QueueUrl"]
        attributes = self._sqs.get_queue_attributes(QueueUrl=self._url, AttributeNames=["QueueArn"])
        self.arn = attributes["Attributes"]["QueueArn"]
        self._envelopes = []

    def received(self, label):
        """The envelopes so far whose payload is this label."""
        while messages := self._sqs.receive_message(QueueUrl=self._url).get("Messages"):
            self._envelopes.append(json.loads(messages[0]["Body"]))
            self._sqs.delete_message(QueueUrl=self._url, ReceiptHandle=messages[0]["ReceiptHandle"])
        return [each for each in self._envelopes if each["payload"] == label]

    def nth(self, label, number, seconds=180):
        return wait_for(lambda: self.received(label)[number - 1 :], seconds)[0]


def report(stack, envelope, outcome="complete", **body):
    callback = envelope["callback"]
    stack.api("POST", f"{urlsplit(callback['url']).path}/{outcome}", body, callback["token"])


def export_release(folder):
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    subprocess.run(["make", ".venv/.infra"], cwd=folder, check=True)
    return folder


def leave_work(stack, inbox):
    def job(label, action="inbox/send", **options):
        return stack.api("POST", "/jobs", {"action": action, "payload": label, **options})

    def schedule(label, action="inbox/send", **options):
        stack.api("PUT", f"/schedules/{label}", {"action": action, "payload": label, **options})

    target = {"type": "sqs", "arn": inbox.arn}
    stack.api("PUT", "/actions/inbox/send", {"target": target})
    stack.api("PUT", "/actions/inbox/long", {"target": target, "completion": "callback"})

    # On a busy machine the emulator can stall for longer than this, and `once` would then skip.
    schedule("frequent", every="10s", overlap="allow", missed="all")
    inbox.nth("frequent", 1)
    schedule("paused", every="10s", startAt=(datetime.now(UTC) + timedelta(minutes=1)).isoformat())
    stack.api("POST", "/schedules/paused/pause")

    # Two of its runs end, and the third is left running with the others behind it.
    schedule("backfill", "inbox/long", cron="0 0 1 1 *")
    years = {"from": "2015-06-01T00:00:00Z", "to": f"{2015 + BACKFILL_RUNS}-06-01T00:00:00Z"}
    stack.api("POST", "/schedules/backfill/backfill", years)
    for number in (1, 2):
        report(stack, inbox.nth("backfill", number))
    inbox.nth("backfill", 3)

    jobs = {"callback": job("callback", "inbox/long")}
    inbox.nth("callback", 1)
    jobs["retry"] = job("retry", "inbox/long", retry={"delaySeconds": 90})
    report(stack, inbox.nth("retry", 1), "fail", error="not yet")
    jobs["queued"] = job("queued", delay="90s")
    jobs["distant"] = job("distant", delay=f"{DISTANT_SECONDS}s")
    return jobs


@pytest.fixture(scope="module")
def upgraded(ministack):
    inbox, folder = Inbox(ministack), ministack.folder
    old, new = (
        synthesize(ministack, checkout, folder / name, DUETIME_TARGET_ARNS=inbox.arn)
        for checkout, name in ((export_release(folder / "release"), "old"), (ROOT, "new"))
    )
    stack = DeployedStack(ministack, old)
    jobs, left_at = leave_work(stack, inbox), time.time()
    tenant_key = stack.api("POST", "/keys", {"role": "viewer"})["key"]
    before = SimpleNamespace(ids=stack.physical_ids(), outputs=stack.outputs, key=tenant_key)

    stack.deploy(new)
    statuses = {label: stack.status_of(job) for label, job in jobs.items()}
    assert statuses == dict.fromkeys(jobs, "pending") | {"callback": "running"}
    return SimpleNamespace(stack=stack, inbox=inbox, jobs=jobs, before=before, left_at=left_at)


def succeeds(upgraded, label):
    return wait_for(lambda: upgraded.stack.status_of(upgraded.jobs[label]) == "succeeded", 60)


def test_nothing_was_replaced_and_the_old_keys_work(upgraded):
    stack, before = upgraded.stack, upgraded.before
    assert stack.outputs.items() >= before.outputs.items()
    kept = {name: id for name, id in before.ids.items() if not name.startswith("GatewayANY")}
    assert stack.physical_ids().items() >= kept.items()
    assert stack.api("GET", "/jobs", key=before.key)


def test_the_new_code_is_what_runs(upgraded):
    """Release 0.1.0 refuses this address."""
    target = {"type": "http", "url": "http://127.0.0.1/never-called"}
    assert upgraded.stack.api("PUT", "/actions/new/code", {"target": target})


def test_a_running_job_completes_with_its_old_token(upgraded):
    (envelope,) = upgraded.inbox.received("callback")
    report(upgraded.stack, envelope)
    assert succeeds(upgraded, "callback")


def test_a_backfill_goes_on_in_order(upgraded):
    for number in range(3, BACKFILL_RUNS + 1):
        report(upgraded.stack, upgraded.inbox.nth("backfill", number))
    years = [int(each["scheduledFor"][:4]) for each in upgraded.inbox.received("backfill")]
    assert years == list(range(2016, 2016 + BACKFILL_RUNS))


def test_a_job_that_was_already_queued_runs_once(upgraded):
    envelope = upgraded.inbox.nth("queued", 1)
    assert succeeds(upgraded, "queued")
    assert upgraded.inbox.received("queued") == [envelope]


def test_a_waiting_retry_runs(upgraded):
    envelope = upgraded.inbox.nth("retry", 2)
    report(upgraded.stack, envelope)
    assert envelope["attempt"] == 2
    assert succeeds(upgraded, "retry")


def test_a_schedule_loses_no_occurrence_and_a_paused_one_stays_paused(upgraded):
    inbox = upgraded.inbox
    inbox.nth("frequent", len(inbox.received("frequent")) + 2)
    times = sorted({datetime.fromisoformat(e["scheduledFor"]) for e in inbox.received("frequent")})
    assert {later - earlier for earlier, later in pairwise(times)} == {timedelta(seconds=10)}
    assert inbox.received("paused") == []


def test_an_old_scheduler_entry_runs_its_job_with_no_tick(upgraded):
    upgraded.stack.ministack.client("events").disable_rule(Name=f"{NAME}-tick")
    in_time = time.time() < upgraded.left_at + DISTANT_SECONDS - LOOKAHEAD_SECONDS
    assert in_time, "the tests before this were so slow that a tick may have found the job"
    assert upgraded.stack.scheduler_entries() == [upgraded.jobs["distant"]["jobId"]]
    upgraded.inbox.nth("distant", 1, seconds=DISTANT_SECONDS)
    assert succeeds(upgraded, "distant")


def test_no_function_logged_an_error(upgraded):
    assert upgraded.stack.errors() == []
