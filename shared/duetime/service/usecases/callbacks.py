"""Reports from targets that do long work. The attempt's token is their only credential."""

import hmac
import re
from collections.abc import Callable

from msgspec.structs import replace

from duetime.core.choices import AttemptOutcome
from duetime.core.errors import Conflict, Unauthorized
from duetime.core.models.jobs import CompleteRequest, FailRequest, Receipt
from duetime.core.payloads import encode_payload
from duetime.core.records.jobs import Job
from duetime.core.redaction import HIDDEN, secrets_of
from duetime.core.rules import attempts
from duetime.core.rules.attempts import Outcome
from duetime.service import documents
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine import outcomes
from duetime.service.engine.transitions import update_job
from duetime.service.lookups import find_action

_MOST_READ = 16 * 1024


@needs("anyone")
def complete(caller: Caller, tenant_id: str, job_id: str, body: CompleteRequest) -> Receipt:
    """Report that the work succeeded."""

    def succeed(change: Change, job: Job) -> Job:
        if body.result is not None:
            result = encode_payload(body.result, "result")
            job = replace(job, result=documents.keep(change, job.tenant, result))
        return outcomes.record_report(change, replace(job, history_id=body.history_id), Outcome())

    return _report(caller, tenant_id, job_id, "succeeded", succeed)


@needs("anyone")
def fail(caller: Caller, tenant_id: str, job_id: str, body: FailRequest) -> Receipt:
    """Report that the work failed. The job's retry policy applies."""

    def conclude(change: Change, job: Job) -> Job:
        # It may quote the delivery, and viewers read it.
        error = body.error.strip()[:_MOST_READ].replace(caller.bearer, "[token]")
        action = find_action(change, job.tenant, job.action, job.uses_shared_action)
        if action:
            for secret in secrets_of(action.spec.target.url, action.spec.target.headers):
                error = error.replace(secret, HIDDEN)
        return outcomes.record_report(change, job, Outcome(error or FailRequest().error))

    return _report(caller, tenant_id, job_id, "failed", conclude)


@needs("anyone")
def heartbeat(caller: Caller, tenant_id: str, job_id: str) -> Receipt:
    """Report that the work goes on, which starts its time-out afresh."""

    def extend(change: Change, job: Job) -> Job:
        return update_job(change, attempts.keep_waiting(job, Outcome(), change.now))

    return _report(caller, tenant_id, job_id, "running", extend)


def _report(
    caller: Caller,
    tenant: str,
    job_id: str,
    outcome: AttemptOutcome,
    apply: Callable[[Change, Job], Job],
) -> Receipt:
    def decide(change: Change) -> Receipt:
        job, number = attempt_of(change.get(Job, tenant, job_id), caller.bearer)
        last = job.attempts[-1]
        if last.number == number and last.open:
            job = apply(change, job)
        elif (last.number, last.outcome) != (number, outcome):
            state = f"has ended as {last.outcome}" if last.number == number else "is superseded"
            raise Conflict(
                f"attempt {number} of {job.id} {state}; stop working on it", code="ATTEMPT_OVER"
            )
        return Receipt(job_id=job.id, status=job.status)

    return caller.runtime.change(decide)


def attempt_of(job: Job | None, token: str) -> tuple[Job, int]:
    found = re.fullmatch(r"(\d{1,9})\.[0-9a-f]+", token, re.ASCII)
    if job and job.attempts and job.callback_secret and found:
        number = int(found[1])
        if hmac.compare_digest(token, attempts.callback_token(job, number)):
            return job, number
    raise Unauthorized("send the delivery's duetime-callback-token as Authorization: Bearer TOKEN")
