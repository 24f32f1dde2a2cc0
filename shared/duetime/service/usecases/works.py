"""Works: what they hold, and the payload that their runs carry."""

from msgspec import Raw
from msgspec.structs import replace
from pydantic_core import from_json

from duetime.core.bodies import payload_for
from duetime.core.errors import Invalid
from duetime.core.etags import require_match
from duetime.core.models.base import Deleted, Page, PageQuery
from duetime.core.models.works import WorkRequest, WorkView
from duetime.core.payloads import encode_payload
from duetime.core.records.base import Index
from duetime.core.records.schedules import Schedule, Work
from duetime.core.rules.events import Edited
from duetime.core.times import optional_datetime
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine.transitions import update_schedule
from duetime.service.lookups import find_action, own_action
from duetime.service.paging import Source, page
from duetime.service.ports import Listing
from duetime.service.usecases import schedules, scheduling


@needs("editor")
def put_work(caller: Caller, work_id: str, body: WorkRequest) -> WorkView:
    """Create a work, or replace it. Its schedule stays, and runs the new content."""
    tenant = caller.tenant
    fresh = Work(
        tenant=tenant,
        id=work_id,
        name=body.name,
        action=body.action,
        request=Raw(encode_payload(body.last_request_data, "lastRequestData")),
        source_repository=Raw(encode_payload(body.source_repository, "sourceRepository")),
    )

    def decide(change: Change) -> WorkView:
        _require_match(caller, change, work_id)
        before = change.get(Work, tenant, work_id) or fresh
        own = find_action(change, tenant, body.action)
        shared = find_action(change, tenant, body.action, shared=True)
        work = replace(
            fresh,
            uses_shared_action=not own and shared is not None,
            always_create_pull_request=before.always_create_pull_request,
            provider_overrides=before.provider_overrides,
            unknown=before.unknown,
        )
        payload = run_payload(change, change.put(work))
        if (schedule := schedule_of_work(change, work)) and not schedule.ended:
            require_ready(work)
            spec = replace(schedule.spec, action=work.action)
            document = scheduling.payload_document(change, tenant, schedule, payload)
            update_schedule(change, schedule, Edited(spec, document, work.uses_shared_action))
        return _view(change, work)

    return caller.runtime.change(decide)


@needs("viewer")
def get_work(caller: Caller, work_id: str) -> WorkView:
    """Read a work."""
    change = caller.runtime.read()
    return _view(change, change.require(Work, caller.tenant, work_id))


@needs("viewer")
def list_works(caller: Caller, query: PageQuery) -> Page[WorkView]:
    """List works by id."""

    def schedule_key(work: Work) -> list[str]:
        return [Schedule.key_of(work.tenant, work.schedule_id)]

    source = Source(Listing(Index.BY_OWNER, [Work.listing(caller.tenant)]))
    return page(caller.runtime, Work, source, query, _view, schedule_key)


@needs("editor")
def delete_work(caller: Caller, work_id: str) -> Deleted:
    """Delete a work together with its schedule."""

    def decide(change: Change) -> Deleted:
        if not change.exists(key := Work.key_of(caller.tenant, work_id)):
            raise Work.not_found(work_id)
        if caller.if_match:
            _require_match(caller, change, work_id)
        schedules.delete(caller, change, Work.schedule_id_of(work_id))
        change.delete(key)
        return Deleted()

    return scheduling.end(caller, Work.schedule_id_of(work_id), decide)


def schedule_of_work(change: Change, work: Work) -> Schedule | None:
    schedule = change.get(Schedule, work.tenant, work.schedule_id)
    return schedule if schedule and schedule.ended != "deleted" else None


def require_ready(work: Work) -> None:
    if not work.ready:
        raise Invalid(
            f"the work {work.id} has nothing to run on a schedule; "
            "give it lastRequestData or a sourceRepository",
            code="WORK_NOT_READY",
        )


def run_payload(change: Change, work: Work) -> bytes:
    action = find_action(change, work.tenant, work.action, work.uses_shared_action)
    action = action or own_action(change, work.tenant, work.action)
    payload = {
        "tenantId": work.tenant,
        "workId": work.id,
        "request": from_json(bytes(work.request)),
        "sourceRepository": from_json(bytes(work.source_repository)),
        "alwaysCreatePullRequest": work.always_create_pull_request,
        "providerOverrides": work.provider_overrides,
    }
    return payload_for(action.spec.target, payload, "lastRequestData")


def _require_match(caller: Caller, change: Change, work_id: str) -> None:
    work = change.get(Work, caller.tenant, work_id)
    require_match(caller.if_match, work.etag if work else None, f"the work {work_id}")


def _view(change: Change, work: Work) -> WorkView:
    schedule = schedule_of_work(change, work)
    next_run_at = schedule.next_run_at if schedule else None
    live = schedule if schedule and not schedule.ended else None
    return WorkView(
        etag=work.etag,
        work_id=work.id,
        name=work.name,
        action=work.action,
        last_request_data=from_json(bytes(work.request)),
        source_repository=from_json(bytes(work.source_repository)),
        scheduled_updates_enabled=schedule is not None and schedule.status == "active",
        scheduled_cadence=live.spec.cadence if live else None,
        scheduled_description=live.spec.describe(live.anchor) if live else None,
        scheduled_next_run_at=optional_datetime(next_run_at),
        scheduled_status=schedule.status if schedule else "disabled",
    )
