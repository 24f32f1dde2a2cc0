"""Idempotency keys. A key gives the id of its request's job, so it mostly needs no record."""

from duetime.core.errors import Conflict, shown
from duetime.core.ids import derived_id, job_id
from duetime.core.models.jobs import JobRequest
from duetime.core.payloads import canonical
from duetime.core.records.jobs import Job, RequestReceipt
from duetime.core.times import to_ms
from duetime.service.change import Change


def id_for(tenant: str, key: str | None) -> str:
    return job_id(tenant, key) if key else job_id()


def fingerprint_of(request: JobRequest) -> str:
    """Stored jobs hold these, so an option counts only when it is used."""
    retry = request.retry and request.retry.model_dump(exclude_unset=True)
    timing = request.delay, request.time and to_ms(request.time)
    keep, tags = request.if_pending == "keep", sorted(request.tags or ())
    options = request.key, keep, tags, request.expire_after
    used = options if any(options) else ()
    return derived_id(request.action, canonical(request.payload), timing, retry, *used)


def record_keys(tenant: str, key: str) -> list[str]:
    """What `earlier_job` will read."""
    id = id_for(tenant, key)
    return [Job.key_of(tenant, id), RequestReceipt.key_of(tenant, id)]


def earlier_job(
    change: Change, tenant: str, key: str | None, fingerprint: str | None
) -> Job | None:
    """The job that this request was answered with before, as long as that job is kept."""
    if not key:
        return None
    id = id_for(tenant, key)
    if job := change.get(Job, tenant, id):
        earlier = job.fingerprint
    elif receipt := change.get(RequestReceipt, tenant, id):
        job, earlier = change.get(Job, tenant, receipt.job_id), receipt.fingerprint
    if job and earlier != fingerprint:
        raise reused(key)
    return job


def keep_receipt(change: Change, key: str, fingerprint: str | None, job: Job) -> None:
    """For a request that made no job of its own, so that its repeat changes nothing."""
    change.put(
        RequestReceipt(
            tenant=job.tenant,
            id=id_for(job.tenant, key),
            job_id=job.id,
            fingerprint=fingerprint,
            expires_at=max(change.now, job.run_at) + change.settings.retention,
        )
    )


def reused(key: str) -> Conflict:
    return Conflict(
        f"the idempotency key {shown(key)} was used for another request; use a new key",
        field="idempotencyKey",
        code="IDEMPOTENCY_CONFLICT",
    )
