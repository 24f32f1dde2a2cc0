"""Retrying, cancelling or erasing the jobs that filters match: count, ask, and show progress."""

from typing import Annotated

from duetime.cli.fields import Fields
from duetime.cli.layout import count
from duetime.cli.options import flag
from duetime.cli.session import Session
from duetime.cli.terminal import confirm, note, progress, say
from duetime.client.jobs import Operation
from duetime.core.errors import DuetimeError, Invalid
from duetime.core.models.jobs import BulkResult

DryRun = Annotated[bool, flag("--dry-run", "Count the jobs, and change none.")]

_DONE = {"retry": "retried", "cancel": "cancelled", "delete": "erased"}


def is_bulk(job_id: str | None, filters: Fields, dry_run: bool) -> bool:
    if (job_id is None) == (not filters):
        raise Invalid("give either a job's ID, or filters such as --tag, --key and --status")
    if dry_run and not filters:
        raise Invalid("--dry-run counts the jobs that filters match; give those in place of the ID")
    return bool(filters)


def change_jobs(
    session: Session, operation: Operation, filters: Fields, dry_run: bool, yes: bool
) -> None:
    jobs, done = session.client.jobs, _DONE[operation]
    with progress("Counting") as update:
        found = jobs.bulk(
            operation,
            dry_run=True,
            progress=lambda so_far: update(f"Counted {so_far.matched:,} so far"),
            **filters,
        )
    summary = f"Found {count(found.matched, 'job')}, of which {found.eligible:,} can be {done}."
    if dry_run or not found.eligible:
        session.show(found, lambda _: say(summary))
        return
    confirm(summary, yes)
    with progress("Starting") as update:
        result = jobs.bulk(
            operation,
            progress=lambda so_far: update(f"{so_far.changed:,} of {found.eligible:,} {done}"),
            **filters,
        )
    session.show(result, lambda _: say(f"{done.capitalize()} {count(result.changed, 'job')}"))
    _report_the_rest(result, operation)


def _report_the_rest(result: BulkResult, operation: Operation) -> None:
    if result.refusal:
        rest = count(result.eligible - result.changed, "job")
        raise DuetimeError(f"{rest} can't be {_DONE[operation]}: {result.refusal}", code="REFUSED")
    if operation == "delete" and (left := result.matched - result.eligible):
        note(f"Not erased, as running or a schedule's and unfinished: {count(left, 'job')}.")
