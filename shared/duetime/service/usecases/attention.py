"""What needs attention in a tenant.

Each check reads only the head of a listing, so its cost doesn't grow with what is stored.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from duetime.core.limits import DAY, MINUTE
from duetime.core.records.actions import Action
from duetime.core.records.base import GLOBAL, Index, R
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.records.reports import Notification
from duetime.core.records.schedules import Schedule
from duetime.core.times import END_OF_TIME, to_iso
from duetime.service.access import Caller, needs
from duetime.service.lookups import find_action
from duetime.service.ports import Listing
from duetime.service.usecases import flow
from duetime.service.usecases.details import read_head, read_many
from duetime.service.usecases.problems import Problem, about_jobs, grouped, subject_of

OVERDUE_AFTER = MINUTE
# How many records each check reads: of the tenant in view, and of one among many.
HEAD, SHORT_HEAD = 200, 10
# A schedule is skipping if a third of its latest runs were skipped, until three in a row have run.
_LATEST_RUNS, _RUNS_TO_RECOVER = 10, 3
_MAX_SKIPPING = 10
# So many runs in a schedule's queue are more than one slow job explains.
_LONG_QUEUE = 3


@dataclass(frozen=True)
class Attention:
    problems: list[Problem]
    # Whether jobs failed in the last day for something that has since been fixed or deleted.
    had_failures: bool


@needs("viewer")
def attention(caller: Caller, head: int = HEAD) -> Attention:
    """The most urgent kinds come first."""
    checks = _Checks(caller, head)
    problems = [
        *checks.paused_actions(),
        *checks.overdue(),
        *checks.retrying(),
        *checks.paused(),
        *checks.queued(),
        *checks.failed(),
        *checks.skipping(),
    ]
    problems[:0] = checks.failing_actions(problems)
    return Attention(problems, had_failures=bool(checks.recent_failures))


@needs("operator")
def failing_elsewhere(caller: Caller, most_tenants: int) -> list[tuple[str, Problem]]:
    """The failing actions of other tenants, each with its tenant's id."""
    listing = Listing(Index.BY_PARENT, [Gate.listing(GLOBAL, "failing")])
    gates = sorted(read_head(caller, Gate, listing, HEAD), key=lambda g: -(g.status_since or 0))
    tenants = list(dict.fromkeys(gate.tenant for gate in gates if gate.tenant != caller.tenant))
    return [
        (tenant, problem)
        for tenant in tenants[:most_tenants]
        for problem in attention(replace(caller, tenant=tenant), SHORT_HEAD).problems
        if problem.kind == "action_failing"
    ]


class _Checks:
    def __init__(self, caller: Caller, head: int) -> None:
        self._caller, self._tenant, self._head = caller, caller.tenant, head
        self._change = caller.runtime.read()
        self._soonest = Job.listing(self._tenant, "soonest")

    def failing_actions(self, others: list[Problem]) -> Iterator[Problem]:
        """Only a success ends `failing`, so an action that nothing calls any more is left out."""
        affected = {problem.action for problem in others}
        unread = any(problem.at_least for problem in others)
        for gate in self._read(
            Gate, Listing(Index.BY_OWNER, [Gate.listing(self._tenant, "failing")])
        ):
            action = self._change.get(Action, self._tenant, gate.id)
            if not gate.failing or not action or action.paused_at:
                continue
            if action.id in affected or action.spec.shared or unread:
                privy = self._caller.can("operator") or not action.spec.shared
                error = gate.last_error if privy else None
                yield Problem("action_failing", action.id, at=gate.status_since, reason=error)

    def paused_actions(self) -> Iterator[Problem]:
        listing = Listing(Index.EXTRA, [Action.listing(self._tenant, "paused")])
        for action in self._read(Action, listing):
            if action.paused_at:
                yield Problem("action_paused", action.id, at=action.paused_at)

    def overdue(self) -> Iterator[Problem]:
        """Jobs that are late, or that have long waited for their action's pause or limits."""
        now = self._change.now
        since = now - OVERDUE_AFTER
        # A job that a throttle keeps putting off is due again within a minute or two.
        soonest = Listing(Index.EXTRA, [self._soonest], most=(now + 2 * MINUTE) * 1000)
        jobs = self._read(Job, soonest)
        late = [j for j in jobs if j.status == "pending" and not j.hold and _due_since(j) <= since]
        for group in grouped(late, lambda job: job.action):
            waiting_for = flow.waiting_for(self._change, group[0])
            yield Problem(
                "overdue" if waiting_for in (None, "capacity") else "waiting",
                group[0].action,
                at=min(map(_due_since, group)),
                reason=waiting_for,
                count=len(group),
                at_least=len(late) >= self._head,
                filter={"status": "pending", "action": group[0].action, "to": to_iso(since)},
            )

    def retrying(self) -> Iterator[Problem]:
        jobs = self._newest("retrying")
        waiting = (job for job in jobs if job.awaits_retry and not job.hold)
        for group in grouped(waiting, subject_of):
            yield about_jobs("retrying", group, len(jobs) >= self._head)

    def paused(self) -> Iterator[Problem]:
        listing = Listing(Index.BY_OWNER, [Schedule.listing(self._tenant, "paused")])
        notified = (each.schedule_id for each in self._notifications("schedule_paused"))
        for schedule in self._read(Schedule, listing, notified):
            # A pause by hand has no reason but itself.
            if schedule.status == "paused" and schedule.reason != "paused":
                at, reason = schedule.last_run_at, schedule.reason
                yield Problem("paused", schedule.spec.action, schedule.id, at, reason)

    def queued(self) -> Iterator[Problem]:
        """Schedules whose runs are due, and wait behind a job that keeps failing or is slow."""
        # Jobs that wait for their turn sort after every pending job's time.
        listing = Listing(Index.EXTRA, [self._soonest], True, least=END_OF_TIME * 1000)
        waiting = (job.schedule_id for job in self._read(Job, listing) if job.hold)
        for schedule in read_many(self._caller, Schedule, waiting).values():
            count, current = schedule.backlog.counts.get("live", 0), schedule.current
            failing = current is not None and current.state == "retry"
            if count >= (1 if failing else _LONG_QUEUE):
                yield Problem(
                    "queued",
                    schedule.spec.action,
                    schedule.id,
                    reason=current.origin if current else None,
                    count=count,
                )

    def failed(self) -> Iterator[Problem]:
        open_failures = [job for job in self.recent_failures if not self._is_settled(job)]
        for group in grouped(open_failures, subject_of):
            since = to_iso(min(job.scheduled_for for job in group))
            truncated = len(self.recent_failures) >= self._head
            yield about_jobs("failed", group, truncated, {} if truncated else {"from": since})

    def skipping(self) -> Iterator[Problem]:
        notified = self._notifications("occurrences_missed", "overlap_skipped")
        skipped = self._of_last_day("skipped", (each.job_id for each in notified))
        schedules = read_many(self._caller, Schedule, (job.schedule_id for job in skipped))
        for schedule in [s for s in schedules.values() if s.status == "active"][:_MAX_SKIPPING]:
            runs = self._latest_runs(schedule)
            skips = [job for job in runs if job.status == "skipped"]
            if 3 * len(skips) >= len(runs) and skips and skips[0] in runs[:_RUNS_TO_RECOVER]:
                yield Problem(
                    "skipping",
                    schedule.spec.action,
                    schedule.id,
                    at=skips[0].finished_at,
                    reason=skips[0].error,
                    count=len(skips),
                    out_of=len(runs),
                    filter={"status": "skipped", "scheduleId": schedule.id},
                )

    @cached_property
    def recent_failures(self) -> list[Job]:
        notified = (each.job_id for each in self._notifications("job_failed"))
        return self._of_last_day("failed", notified)

    def _is_settled(self, job: Job) -> bool:
        """Whether what the job failed for has been deleted, or fixed."""
        if job.incarnation:
            schedule = self._schedules_that_failed.get(job.schedule_id or "")
            if not schedule or schedule.ended or schedule.incarnation != job.incarnation:
                return True
            if schedule.paused and schedule.reason != "paused":
                return True  # The problem of its pause tells of its failures.
            # No later run makes up for one of a past period.
            return job.origin not in ("backfill", "catch-up") and schedule.id in self._recovered
        if not (action := find_action(self._change, self._tenant, job.action)):
            return True
        return action.updated_at > (job.finished_at or 0) and self._has_succeeded(action)

    def _has_succeeded(self, action: Action) -> bool:
        """Since it was last edited."""
        return self._last_successes.get(action.id, 0) > action.updated_at

    @cached_property
    def _last_successes(self) -> dict[str, int]:
        return {job.action: job.finished_at or 0 for job in reversed(self._successes)}

    @cached_property
    def _recovered(self) -> set[str]:
        """One success will do, except for a schedule that has failed again after one."""
        recovered = set()
        for failures in grouped(self.recent_failures, subject_of):
            schedule = self._schedules_that_failed.get(failures[0].schedule_id or "")
            if not schedule or schedule.failure_count or schedule.last_run_status == "failed":
                continue
            first, last = failures[-1].finished_at or 0, failures[0].finished_at or 0
            times = [j.finished_at or 0 for j in self._successes if j.schedule_id == schedule.id]
            relapsed = any(first < at < last for at in times)
            if not relapsed or sum(at > last for at in times) >= _LATEST_RUNS:
                recovered.add(schedule.id)
        return recovered

    @cached_property
    def _successes(self) -> list[Job]:
        return self._newest("succeeded")

    @cached_property
    def _schedules_that_failed(self) -> dict[str, Schedule]:
        return read_many(self._caller, Schedule, (job.schedule_id for job in self.recent_failures))

    def _latest_runs(self, schedule: Schedule) -> list[Job]:
        name = Job.listing(self._tenant, "of", schedule.id)
        listing = Listing(Index.BY_PARENT, [name], descending=True)
        jobs = read_head(self._caller, Job, listing, _LATEST_RUNS)
        return [j for j in jobs if j.incarnation == schedule.incarnation and j.origin != "manual"]

    def _of_last_day(self, status: str, more_ids: Iterable[str | None]) -> list[Job]:
        """The jobs that ended with this status in the last day, the latest first."""
        since = self._change.now - DAY
        jobs = self._newest(status, more_ids)
        recent = (job for job in jobs if job.status == status and (job.finished_at or 0) > since)
        return sorted(recent, key=lambda job: job.finished_at or 0, reverse=True)

    def _notifications(self, *types: str) -> Iterator[Notification]:
        """Jobs are listed by creation and schedules by id, so the head of a listing can miss the
        latest problem. Its notification points to it."""
        return (each for each in self._latest_notifications if each.type in types)

    @cached_property
    def _latest_notifications(self) -> list[Notification]:
        listing = Listing(Index.BY_OWNER, [Notification.listing(self._tenant)], descending=True)
        return self._read(Notification, listing)

    def _newest(self, group: str, more_ids: Iterable[str | None] = ()) -> list[Job]:
        listing = Listing(Index.BY_OWNER, [Job.listing(self._tenant, group)], descending=True)
        return self._read(Job, listing, more_ids)

    def _read(
        self, kind: type[R], listing: Listing, more_ids: Iterable[str | None] = ()
    ) -> list[R]:
        return read_head(self._caller, kind, listing, self._head, more_ids)


def _due_since(job: Job) -> int:
    """A job made for a time already past is late only from when it was made."""
    throttled = [*takewhile(lambda attempt: attempt.throttled, reversed(job.attempts))]
    return throttled[-1].started_at if throttled else max(job.run_at, job.created_at)
