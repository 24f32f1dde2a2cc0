"""Reading together what a batch of due records refers to, where each read is a call to AWS."""

from collections.abc import Iterable, Iterator

from duetime.core.records.accounts import Tenant
from duetime.core.records.actions import ECHO, Action, action_owner
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.service import documents
from duetime.service.change import Change


def prefetch(keys: Iterable[str], change: Change) -> None:
    """Payloads are read only as they are needed, since not every due job may start."""
    due = [
        record
        for record in map(change.read_if_sound, keys)
        if isinstance(record, Job | Schedule) and (entry := record.due) and entry.at <= change.now
    ]
    change.snapshot.fetch(key for record in due for key in _referred_to(record))
    for record in due:
        change.snapshot.expect(documents.blob_keys(record.tenant, record.payload))


def _referred_to(record: Job | Schedule) -> Iterator[str]:
    action = record.action if isinstance(record, Job) else record.spec.action
    owner = action_owner(record.tenant, record.uses_shared_action)
    yield Gate.key_of(owner, action)
    if action != ECHO.id:
        yield Action.key_of(owner, action)
    if isinstance(record, Job) and record.incarnation and record.schedule_id:
        yield Schedule.key_of(record.tenant, record.schedule_id)
    if record.incarnation or record.tenant != DEFAULT_TENANT:
        yield Tenant.key_of(GLOBAL, record.tenant)
