"""Asking for one-shot jobs: one, one by its action's path, or a batch."""

from functools import partial
from typing import Any, NamedTuple

from duetime.core.bodies import payload_for
from duetime.core.errors import Conflict, DuetimeError, Invalid, shown
from duetime.core.ids import derived_id, job_id
from duetime.core.models.base import parse
from duetime.core.models.conversion import to_stored
from duetime.core.models.jobs import BatchRequest, JobRequest, ServiceRequest, Ticket, Tickets
from duetime.core.payloads import canonical
from duetime.core.records.actions import RetryPolicy
from duetime.core.records.jobs import Job
from duetime.core.times import to_ms
from duetime.service import documents
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.lookups import own_action


class _Order(NamedTuple):
    request: JobRequest
    payload: bytes
    key: str | None = None
    fingerprint: str | None = None


@needs("editor")
def create_job(caller: Caller, body: JobRequest) -> Ticket:
    """Run an action now, after a delay, or at a time."""
    header, key = caller.idempotency_key, body.idempotency_key
    if header and key and header != key:
        raise Invalid(
            "idempotencyKey: it differs from the Idempotency-Key header; send one of them",
            field="idempotencyKey",
        )

    def decide(change: Change) -> Ticket:
        return _place(caller, _order(change, caller.tenant, body, key or header), change)

    return caller.runtime.change(decide)


@needs("editor")
def call_service(caller: Caller, service: str, action: str, body: ServiceRequest) -> Ticket:
    """Run an action with the body as its payload, less a top-level `delay` or `time`."""
    payload, timing = body.root, dict[str, Any]()
    if isinstance(payload, dict):
        timing = {name: payload[name] for name in ("delay", "time") if name in payload}
        payload = {name: value for name, value in payload.items() if name not in timing}
    fields = {"action": f"{service}/{action}", "payload": payload, **timing}
    return create_job(caller, parse(JobRequest, fields))


@needs("editor")
def create_jobs(caller: Caller, body: BatchRequest) -> Tickets:
    """Create up to 1,000 jobs. One invalid entry refuses them all."""
    orders = _checked_orders(caller, body)
    deciders = [partial(_place, caller, order) for order in orders]
    tickets = []
    for result in caller.runtime.changes(deciders, _keyed_jobs(caller.tenant, orders)):
        if isinstance(result, Exception):
            raise result
        tickets.append(result)
    return Tickets(items=tickets)


def ticket(job: Job, scheduled: bool = False) -> Ticket:
    return Ticket(scheduled=scheduled, job_id=job.id, run_at_ms=job.run_at, status=job.status)


def keyed_job_id(tenant: str, key: str | None) -> str:
    """A key needs no record of its own: it names the job, and lasts as long as the job does."""
    return job_id(tenant, key) if key else job_id()


def earlier_job(change: Change, tenant: str, key: str | None, print_: str | None) -> Job | None:
    job = change.get(Job, tenant, keyed_job_id(tenant, key)) if key else None
    if job and job.fingerprint != print_:
        raise _key_reused(key)
    return job


def _key_reused(key: str | None) -> Conflict:
    return Conflict(
        f"the idempotency key {shown(key)} was used for another request; use a new key",
        field="idempotencyKey",
        code="IDEMPOTENCY_CONFLICT",
    )


def _order(change: Change, tenant: str, request: JobRequest, key: str | None) -> _Order:
    action = own_action(change, tenant, request.action)
    payload = payload_for(action.spec.target, request.payload)
    if not key:
        return _Order(request, payload)
    retry = request.retry and request.retry.model_dump(exclude_unset=True)
    timing = request.delay, request.time and to_ms(request.time)
    fingerprint = derived_id(request.action, canonical(request.payload), timing, retry)
    return _Order(request, payload, key, fingerprint)


def _checked_orders(caller: Caller, body: BatchRequest) -> list[_Order]:
    change, tenant, header = caller.runtime.read(), caller.tenant, caller.idempotency_key
    orders: list[_Order] = []
    i = 0
    try:
        for i, request in enumerate(body.jobs):
            key = request.idempotency_key or (header and (f"{header}\n{i}" if i else header))
            orders.append(_order(change, tenant, request, key))
        # The header's key stands for the whole batch.
        whole = derived_id([order.fingerprint for order in orders])
        orders = [
            o._replace(fingerprint=whole) if header and not o.request.idempotency_key else o
            for o in orders
        ]
        change.snapshot.fetch(_keyed_jobs(tenant, orders))
        seen: dict[str, str | None] = {}
        for i, order in enumerate(orders):  # noqa: B007
            earlier_job(change, tenant, order.key, order.fingerprint)
            if order.key and seen.setdefault(order.key, order.fingerprint) != order.fingerprint:
                raise _key_reused(order.key)
    except DuetimeError as error:
        if not error.field:
            raise
        where = f"jobs[{i}].{error.field}"
        message = f"{where}: {error.message.removeprefix(f'{error.field}: ')}"
        raise type(error)(message, field=where, code=error.code) from None
    return orders


def _keyed_jobs(tenant: str, orders: list[_Order]) -> list[str]:
    return [Job.key_of(tenant, keyed_job_id(tenant, order.key)) for order in orders if order.key]


def _place(caller: Caller, order: _Order, change: Change) -> Ticket:
    tenant, request = caller.tenant, order.request
    job = earlier_job(change, tenant, order.key, order.fingerprint)
    if not job:
        run_at = to_ms(request.time) if request.time else change.now + (request.delay or 0)
        job = change.put(
            Job(
                tenant=tenant,
                id=keyed_job_id(tenant, order.key),
                action=request.action,
                serial=change.serial(),
                scheduled_for=run_at,
                run_at=run_at,
                payload=documents.keep(change, tenant, order.payload),
                retry=to_stored(RetryPolicy, request.retry) if request.retry else None,
                traceparent=caller.traceparent,
                fingerprint=order.fingerprint,
            )
        )
    timed = request.delay is not None or request.time is not None
    return ticket(job, scheduled=timed and job.status in ("pending", "running", "succeeded"))
