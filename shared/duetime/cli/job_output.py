"""Printing a job: its ticket, its progress while a command waits, and its attempts."""

from datetime import UTC, datetime, timedelta

import typer

from duetime.cli.layout import compact, count, facts, long_time, relative, short_time
from duetime.cli.session import Session
from duetime.cli.terminal import plain, progress, say
from duetime.core.errors import DuetimeError, Unavailable
from duetime.core.models.jobs import AttemptView, JobView, Ticket
from duetime.core.times import to_datetime

_HOLDS = {"queued": "behind the schedule's earlier jobs", "paused": "while its schedule is paused"}
_WAITING_FOR = {
    "resume": "its action to be resumed",
    "throttle": "its target, which asked for a pause",
    "concurrency": "a place within its action's concurrency",
    "rate": "its action's rate limit",
    "capacity": "its turn among other actions",
}


def show_ticket(session: Session, ticket: Ticket, wait: bool) -> None:
    if wait:
        wait_for_outcome(session, ticket.job_id)
        return
    session.show(ticket, lambda _: say(_ticket_line(session, ticket)))
    if ticket.status == "pending":
        session.warn_if_no_server()


def _ticket_line(session: Session, ticket: Ticket) -> str:
    if ticket.status == "skipped":
        return f"{ticket.job_id} was skipped: {session.client.jobs.get(ticket.job_id).error}"
    if ticket.status != "pending":
        return f"{ticket.job_id} was made by an earlier request. Its status is {ticket.status}"
    if not ticket.scheduled:
        return f"{ticket.job_id} is due now"
    due = to_datetime(ticket.run_at_ms)
    verb = "runs at" if due > datetime.now(UTC) else "was due"
    return f"{ticket.job_id} {verb} {long_time(due)}"


def wait_for_outcome(session: Session, job_id: str) -> None:
    with progress(f"Waiting for {job_id}") as update:
        for job in session.client.jobs.watch(job_id):
            if not job.finished_at and session.has_no_server():
                raise Unavailable(
                    f"{job_id} is stored, but no server is running on this folder; "
                    "start `duetime serve`",
                    code="NO_SERVER",
                )
            update(_progress_line(job))
    session.show(job, describe)
    if job.status != "succeeded":
        verb = "failed" if job.status == "failed" else f"was {job.status}"
        raise DuetimeError(f"{job_id} {verb}: {plain(job.error)}", code="JOB_NOT_SUCCEEDED")


def _progress_line(job: JobView) -> str:
    if job.status == "running":
        return f"{job.job_id} is running"
    if cause := _waiting_for(job):
        return f"{job.job_id} waits for {cause}"
    if job.retrying:
        last = job.attempts[-1]
        return f"{job.job_id} tries again {relative(job.run_at)}: {last.error or last.outcome}"
    return f"{job.job_id} runs {relative(job.run_at)}"


def status_of(job: JobView) -> str:
    return "retrying" if job.retrying else job.status


def run_at_of(job: JobView) -> str | None:
    """A job that is held back has no time yet, so a list gives the reason in its place."""
    return f"waits for {job.waiting_for}" if job.waiting_for else short_time(job.run_at)


def _waiting_for(job: JobView) -> str | None:
    return job.waiting_for and _WAITING_FOR.get(job.waiting_for, job.waiting_for)


def describe(job: JobView) -> None:
    facts(
        f"Job {job.job_id}",
        {
            "Action": job.action,
            "Key": job.key,
            "Tags": ", ".join(job.tags),
            "Status": status_of(job),
            "Waiting for": _waiting_for(job),
            "Held": job.hold and _HOLDS.get(job.hold, job.hold),
            "Reason": job.error if job.error != job.status else None,
            "Skipped": job.skipped_count and count(job.skipped_count, "occurrence"),
            "Schedule": job.schedule_id and f"{job.schedule_id} ({job.origin})",
            "Due": long_time(job.scheduled_for),
            "Next attempt": long_time(job.run_at) if job.retrying else None,
            "Expires": long_time(job.start_by) if job.status == "pending" else None,
            "Report due": long_time(job.callback_deadline),
            "Payload": compact(job.payload),
            "Result": compact(job.result),
            "History id": job.history_id,
        },
    )
    for attempt in job.attempts:
        typer.echo()
        _describe_attempt(attempt)


def _describe_attempt(attempt: AttemptView) -> None:
    late = _duration(attempt.started_at - attempt.due_at)
    facts(
        f"Attempt {attempt.attempt}",
        {
            "Started": f"{long_time(attempt.started_at)}, {late} late",
            "Outcome": attempt.outcome,
            "Took": attempt.finished_at and _duration(attempt.finished_at - attempt.started_at),
            "HTTP": attempt.http_status,
            "Error": attempt.error,
            "Response": attempt.response and attempt.response.strip(),
        },
    )


def _duration(duration: timedelta) -> str:
    seconds = duration.total_seconds()
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"
