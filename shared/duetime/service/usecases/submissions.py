"""Asking for one-shot jobs: one, one by its action's path, or a batch."""

from functools import partial
from typing import Any, NamedTuple

from duetime.core.bodies import payload_for
from duetime.core.errors import DuetimeError, Invalid
from duetime.core.ids import derived_id
from duetime.core.models.base import parse
from duetime.core.models.conversion import to_stored
from duetime.core.models.jobs import BatchRequest, JobRequest, ServiceRequest, Ticket, Tickets
from duetime.core.records.accounts import Tenant
from duetime.core.records.actions import Action, RetryPolicy
from duetime.core.records.base import GLOBAL
from duetime.core.records.jobs import Job
from duetime.core.records.labels import KeyHolder
from duetime.service import documents, quotas
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine import labels
from duetime.service.engine.apply import write_job
from duetime.service.lookups import own_action, plan_of
from duetime.service.usecases import idempotency


class _Order(NamedTuple):
    request: JobRequest
    payload: bytes
    idempotency_key: str | None = None
    fingerprint: str | None = None


class _Placed(NamedTuple):
    ticket: Ticket
    is_new: bool


@needs("editor")
def create_job(caller: Caller, body: JobRequest) -> Ticket:
    """Run an action now, after a delay, or at a time."""
    header, key = caller.idempotency_key, body.idempotency_key
    if header and key and header != key:
        raise Invalid(
            "idempotencyKey: it differs from the Idempotency-Key header; send one of them",
            field="idempotencyKey",
        )
    tenant = caller.tenant
    needed = Tenant.key_of(GLOBAL, tenant), Action.key_of(tenant, body.action)
    change = caller.runtime.read(needed)
    return _submit(caller, change, [_order(change, tenant, body, key or header)])[0]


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
    change = caller.runtime.read()
    return Tickets(items=_submit(caller, change, _checked_orders(caller, change, body)))


def ticket(job: Job, scheduled: bool = False) -> Ticket:
    return Ticket(scheduled=scheduled, job_id=job.id, run_at_ms=job.run_at, status=job.status)


def _submit(caller: Caller, change: Change, orders: list[_Order]) -> list[Ticket]:
    runtime, tenant = caller.runtime, caller.tenant
    keys = _records_read(tenant, orders)
    if len(orders) > 1:
        keys += _replaced_records(change, tenant, orders)
    if plan := plan_of(change, tenant):
        change.snapshot.fetch(keys)
        quotas.check(change, tenant, plan, _count_new(change, tenant, orders))
    results = runtime.changes([partial(_place, caller, order) for order in orders], keys)
    placed = [result for result in results if isinstance(result, _Placed)]
    if plan:
        quotas.count(runtime, tenant, plan, sum(each.is_new for each in placed))
    for result in results:
        if isinstance(result, Exception):
            raise result
    return [each.ticket for each in placed]


def _order(change: Change, tenant: str, request: JobRequest, idempotency_key: str | None) -> _Order:
    action = own_action(change, tenant, request.action)
    payload = payload_for(action.spec.target, request.payload)
    if not idempotency_key:
        return _Order(request, payload)
    return _Order(request, payload, idempotency_key, idempotency.fingerprint_of(request))


def _checked_orders(caller: Caller, change: Change, body: BatchRequest) -> list[_Order]:
    tenant, header = caller.tenant, caller.idempotency_key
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
        change.snapshot.fetch(_records_read(tenant, orders))
        seen: dict[str, str | None] = {}
        for i, (_, _, key, fingerprint) in enumerate(orders):  # noqa: B007
            idempotency.earlier_job(change, tenant, key, fingerprint)
            if key and seen.setdefault(key, fingerprint) != fingerprint:
                raise idempotency.reused(key)
    except DuetimeError as error:
        if not error.field:
            raise
        where = f"jobs[{i}].{error.field}"
        message = f"{where}: {error.message.removeprefix(f'{error.field}: ')}"
        raise type(error)(message, field=where, code=error.code) from None
    return orders


def _records_read(tenant: str, orders: list[_Order]) -> list[str]:
    keys = []
    for request, _, idempotency_key, _ in orders:
        if idempotency_key:
            keys += idempotency.record_keys(tenant, idempotency_key)
        if request.key:
            keys.append(KeyHolder.key_for(tenant, request.key))
    return keys


def _replaced_records(change: Change, tenant: str, orders: list[_Order]) -> list[str]:
    """The jobs that hold a batch's keys, with their labels, so that they too are read together."""
    user_keys = [order.request.key for order in orders if order.request.key]
    holders = (change.read_if_sound(KeyHolder.key_for(tenant, key)) for key in user_keys)
    change.snapshot.fetch([each.job_key for each in holders if isinstance(each, KeyHolder)])
    jobs = filter(None, (labels.waiting_job(change, tenant, key) for key in user_keys))
    return [key for job in jobs for key in (job.key, *labels.keys_of(job))]


def _count_new(change: Change, tenant: str, orders: list[_Order]) -> int:
    """A repeat makes no job, and nor does a request whose `key` a waiting job has."""
    new = {
        (request.key, None) if request.key else (None, key or i)
        for i, (request, _, key, fingerprint) in enumerate(orders)
        if not idempotency.earlier_job(change, tenant, key, fingerprint)
        and not (request.key and labels.waiting_job(change, tenant, request.key))
    }
    return len(new)


def _place(caller: Caller, order: _Order, change: Change) -> _Placed:
    tenant, (request, _, idempotency_key, fingerprint) = caller.tenant, order
    job, is_new = idempotency.earlier_job(change, tenant, idempotency_key, fingerprint), False
    if not job and request.key and (job := labels.waiting_job(change, tenant, request.key)):
        if request.if_pending != "keep":
            documents.erase(change, tenant, job.payload)
            job = write_job(change, _requested_job(caller, change, order, replacing=job))
        if idempotency_key:
            idempotency.keep_receipt(change, idempotency_key, fingerprint, job)
    elif not job:
        job, is_new = write_job(change, _requested_job(caller, change, order)), True
    timed = request.is_timed or job.scheduled_for > job.created_at
    live = job.status in ("pending", "running", "succeeded")
    return _Placed(ticket(job, scheduled=timed and live), is_new)


def _requested_job(
    caller: Caller, change: Change, order: _Order, replacing: Job | None = None
) -> Job:
    """One that replaces a job keeps only its identity, and so none of its waiting."""
    tenant, request = caller.tenant, order.request
    run_at = request.instant(change.now)
    return Job(
        tenant=tenant,
        id=replacing.id if replacing else idempotency.id_for(tenant, order.idempotency_key),
        serial=replacing.serial if replacing else change.serial(),
        fingerprint=replacing.fingerprint if replacing else order.fingerprint,
        action=request.action,
        scheduled_for=run_at,
        run_at=run_at,
        payload=documents.keep(change, tenant, order.payload),
        retry=to_stored(RetryPolicy, request.retry) if request.retry else None,
        traceparent=caller.traceparent,
        user_key=request.key,
        tags=tuple(request.tags or ()),
        expire_after=request.expire_after,
    )
