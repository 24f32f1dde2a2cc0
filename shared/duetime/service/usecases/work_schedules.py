"""A work's schedule: a narrow way to set an ordinary one."""

from msgspec.structs import replace

from duetime.core.calendar.steps import CADENCES
from duetime.core.calendar.timing import PATTERN_FIELDS, Timing
from duetime.core.errors import Invalid, shown
from duetime.core.etags import etag_of, require_match
from duetime.core.limits import MAX_FAILURES_BEFORE_PAUSE
from duetime.core.models.conversion import to_reply
from duetime.core.models.jobs import Ticket
from duetime.core.models.works import (
    CadenceChoice,
    WorkSchedule,
    WorkScheduleRequest,
    WorkScheduleView,
)
from duetime.core.records.accounts import Providers
from duetime.core.records.base import GLOBAL
from duetime.core.records.schedules import Schedule, ScheduleSpec, Work
from duetime.core.rules.events import Ended
from duetime.core.times import optional_datetime
from duetime.core.values import known_fields
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.lookups import plan_of
from duetime.service.usecases import runs, scheduling
from duetime.service.usecases.works import require_ready, run_payload, schedule_of_work


@needs("viewer")
def get_work_schedule(caller: Caller, work_id: str) -> WorkScheduleView:
    """Read a work's schedule, with the cadences that the plan offers."""
    change = caller.runtime.read()
    return _view(change, _work(change, caller.tenant, work_id))


@needs("editor")
def put_work_schedule(caller: Caller, work_id: str, body: WorkScheduleRequest) -> WorkScheduleView:
    """Set, pause or resume a work's schedule. A field left out keeps its value."""

    def decide(change: Change) -> WorkScheduleView:
        _require_match(caller, change, work_id)
        work = _with_options(_work(change, caller.tenant, work_id), body)
        require_ready(work)
        before = schedule_of_work(change, work)
        live = before if before and not before.ended else None
        if body.enable or (body.enable is None and not live):
            scheduling.check_count(change, work.tenant, live)
        elif not live and body.model_dump(exclude_defaults=True) == {"enable": False}:
            return _view(change, work)
        spec, payload = _spec(change, work, live, body), run_payload(change, work)
        scheduling.save(
            change,
            work.tenant,
            work.schedule_id,
            spec,
            payload,
            body.enable,
            work.uses_shared_action,
        )
        _check_providers(change, body.provider_overrides or {})
        _check_threshold(body.max_failure_before_pause)
        # Always written, so that a rival edit or delete of the work loses its race.
        return _view(change, change.put(work))

    return scheduling.change_schedule(caller, Work.schedule_id_of(work_id), decide)


@needs("editor")
def cancel_work_schedule(caller: Caller, work_id: str) -> WorkScheduleView:
    """Cancel a work's schedule. A later PUT starts afresh."""

    def decide(change: Change) -> WorkScheduleView:
        work = _work(change, caller.tenant, work_id)
        _require_match(caller, change, work_id)
        if (schedule := schedule_of_work(change, work)) and not schedule.ended:
            scheduling.update(change, schedule, Ended("cancelled"))
            cleared = replace(work, always_create_pull_request=False, provider_overrides=None)
            work = change.put(cleared)
        return _view(change, work)

    return scheduling.change_schedule(caller, Work.schedule_id_of(work_id), decide)


@needs("editor")
def run_work(caller: Caller, work_id: str) -> Ticket:
    """Run a work now, leaving its next run alone."""

    def decide(change: Change) -> Ticket:
        work = _work(change, caller.tenant, work_id)
        _require_match(caller, change, work_id)
        if not (schedule := schedule_of_work(change, work)):
            raise runs.not_active("disabled")
        return runs.run_now(caller, change, schedule)

    return scheduling.change_schedule(caller, Work.schedule_id_of(work_id), decide)


def _work(change: Change, tenant: str, work_id: str) -> Work:
    scheduling.require_enabled(change.settings)
    return change.require(Work, tenant, work_id)


def _require_match(caller: Caller, change: Change, work_id: str) -> None:
    work = change.get(Work, caller.tenant, work_id)
    etag = _etag(work, schedule_of_work(change, work)) if work else None
    require_match(caller.if_match, etag, f"the schedule of the work {work_id}")


def _etag(work: Work, schedule: Schedule | None) -> str:
    """The action and the payload are left out, as they are the work's settings."""
    own = (replace(schedule.spec, action=""), schedule.paused, schedule.ended) if schedule else ()
    return etag_of(*own, work.always_create_pull_request, work.provider_overrides)


def _with_options(work: Work, body: WorkScheduleRequest) -> Work:
    if body.always_create_pull_request is not None:
        work = replace(work, always_create_pull_request=body.always_create_pull_request)
    if "provider_overrides" in body.model_fields_set:
        work = replace(work, provider_overrides=body.provider_overrides or None)
    return work


def _spec(
    change: Change, work: Work, live: Schedule | None, body: WorkScheduleRequest
) -> ScheduleSpec:
    if not live and not any(getattr(body, name) for name in PATTERN_FIELDS):
        raise Invalid(
            f"cadence: give one of {', '.join(CADENCES)}, or else every, cron or rrule",
            field="cadence",
        )
    spec = (live and live.spec) or ScheduleSpec(
        action=work.action, max_failure_before_pause=change.settings.max_failures
    )
    timing = body.applied_to(Timing(**spec.timing_fields()))
    names = ("billing_mode", "max_failure_before_pause")
    given = {name: value for name, value in body if name in names and value is not None}
    return replace(spec, **timing.timing_fields(), **given)


def _check_providers(change: Change, overrides: dict[str, str]) -> None:
    for capability, name in overrides.items():
        registry = change.get(Providers, GLOBAL, capability)
        if name not in (known := registry.names if registry else ()):
            raise Invalid(
                f"providerOverrides.{capability}: {shown(name)} is not a registered provider; "
                f"the choices are: {', '.join(known[:20]) or 'none'}",
                field=f"providerOverrides.{capability}",
                code="UNKNOWN_PROVIDER",
            )


def _check_threshold(threshold: int | None) -> None:
    if threshold is not None and not 1 <= threshold <= MAX_FAILURES_BEFORE_PAUSE:
        raise Invalid(
            f"maxFailureBeforePause: {shown(threshold)} is out of range; "
            f"give 1 to {MAX_FAILURES_BEFORE_PAUSE}",
            field="maxFailureBeforePause",
        )


def _view(change: Change, work: Work) -> WorkScheduleView:
    plan, schedule = plan_of(change, work.tenant), schedule_of_work(change, work)
    included = plan.cadences if plan else tuple(CADENCES)
    live = schedule if schedule and not schedule.ended else None
    timing = Timing(**live.spec.timing_fields()) if live else Timing()
    view = to_reply(
        WorkSchedule,
        timing,
        spec=known_fields(timing),
        description=timing.describe(live.anchor) if live else None,
        max_failure_before_pause=change.settings.max_failures,
        always_create_pull_request=work.always_create_pull_request,
        provider_overrides=work.provider_overrides,
        plan_code=plan.id if plan else None,
        allowed_cadences=[
            CadenceChoice(cadence=each, allowed=each in included, pay_per_use=each not in included)
            for each in CADENCES
        ],
    )
    if schedule:
        state = {
            "status": schedule.status,
            "status_reason": scheduling.status_reason(change, schedule),
            "schedule_id": schedule.id,
            "billing_mode": schedule.spec.billing_mode,
            "next_run_at": optional_datetime(schedule.next_run_at),
            "last_run_at": optional_datetime(schedule.last_run_at),
            "last_run_status": schedule.last_run_status,
            "failure_count": schedule.failure_count,
            "max_failure_before_pause": schedule.spec.max_failure_before_pause,
        }
        view = view.model_copy(update=state)
    return WorkScheduleView(work_id=work.id, schedule=view, etag=_etag(work, schedule))
