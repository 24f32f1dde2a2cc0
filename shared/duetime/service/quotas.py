"""A plan's `maxJobsPerDay`.

Jobs are counted after they are made, on one of several tallies, so that no record is hot and no
job waits for the count. Requests that arrive together can therefore pass the limit by a little.
"""

from contextlib import suppress
from random import choice

from duetime.core.errors import DuetimeError
from duetime.core.limits import DAY
from duetime.core.records.accounts import Plan
from duetime.core.records.reports import Tally
from duetime.core.rules.plans import over_limit
from duetime.core.times import to_iso
from duetime.service.change import Change
from duetime.service.runtime import Runtime

_TALLIES = 8


def check(change: Change, tenant: str, plan: Plan, new_jobs: int) -> None:
    if plan.max_jobs_per_day is None or not new_jobs:
        return
    ids = _tally_ids(change.now)
    change.snapshot.fetch(Tally.key_of(tenant, id) for id in ids)
    made = sum(tally.count for id in ids if (tally := change.get(Tally, tenant, id)))
    if new_jobs > (left := max(plan.max_jobs_per_day - made, 0)):
        raise over_limit(
            f"the {plan.id} plan allows {plan.max_jobs_per_day:,} one-shot jobs a day, and has "
            f"room for {left:,} more; wait until {to_iso(_next_day(change.now))}, "
            "or change the plan"
        )


def count(runtime: Runtime, tenant: str, plan: Plan, new_jobs: int) -> None:
    def add(change: Change) -> None:
        id = choice(_tally_ids(change.now))
        tally = change.get(Tally, tenant, id)
        total = new_jobs + (tally.count if tally else 0)
        change.put(Tally(tenant=tenant, id=id, count=total, expires_at=_next_day(change.now)))

    if plan.max_jobs_per_day is not None and new_jobs:
        # The jobs exist, so their request must succeed even if they go uncounted.
        with suppress(DuetimeError):
            runtime.change(add)


def _tally_ids(now: int) -> list[str]:
    return [f"jobs.{now // DAY}.{n}" for n in range(_TALLIES)]


def _next_day(now: int) -> int:
    return (now // DAY + 1) * DAY
