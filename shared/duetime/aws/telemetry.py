"""Logs and metrics, derived from committed writes. They hold ids and states, and no user's text."""

import logging
import sys
from collections import Counter, deque
from collections.abc import Callable, Sequence
from traceback import format_tb
from typing import Any

from aws_lambda_powertools.logging.formatter import LambdaPowertoolsFormatter
from aws_lambda_powertools.metrics import EphemeralMetrics

from duetime.core.errors import Unavailable, Unreadable
from duetime.core.records.jobs import Job
from duetime.core.records.reports import Notification
from duetime.service.observations import AttemptEvent, attempt_event, lateness
from duetime.service.ports import Written

Handler = Callable[[Any, Any], Any]

log = logging.getLogger("duetime")

_JOB_METRICS = {"succeeded": "JobsSucceeded", "failed": "JobsFailed", "skipped": "JobsSkipped"}
_ATTEMPT_METRICS = {
    "succeeded": "AttemptsSucceeded",
    "failed": "AttemptsFailed",
    "throttled": "AttemptsThrottled",
}
_NOTIFICATION_METRICS = {
    "schedule_paused": "AutomaticPauses",
    "occurrences_missed": "OccurrencesMissed",
    "action_failing": "ActionsFailing",
}
# Its samples are steps up and down, and the most that they reach in an invocation is published.
_IN_FLIGHT = "DeliveriesInFlight"
# Any thread appends here, which Powertools' own metrics don't allow. An invocation's end drains it.
_samples = deque[tuple[str, str, float]](maxlen=100_000)


class _Formatter(LambdaPowertoolsFormatter):
    def formatException(self, ei: Any) -> str:
        """Where it was raised, but not its text, which can quote a payload or a secret."""
        kind, error, frames = ei
        told = f": {error}" if isinstance(error, Unreadable | Unavailable) else ""
        return f"{''.join(format_tb(frames))}{kind.__name__}{told}"


def observed(handler: Handler, stage: str) -> Handler:
    """The handler, with JSON log lines, and with its metrics printed as each invocation ends."""
    formatter = _Formatter(location=None, use_rfc3339=True, utc=True, serialize_stacktrace=False)
    output = logging.StreamHandler(sys.stdout)
    output.setFormatter(formatter)
    log.handlers, log.propagate = [output], False
    log.setLevel(logging.INFO)

    def invoke(event: Any, context: Any) -> Any:
        formatter.append_keys(function_request_id=context.aws_request_id)
        try:
            return handler(event, context)
        finally:
            _flush(stage)

    return invoke


def count(name: str) -> None:
    _samples.append((name, "Count", 1))


def measure(name: str, unit: str, value: float) -> None:
    _samples.append((name, unit, value))


def note(writes: Sequence[Written]) -> None:
    for before, after in writes:
        if isinstance(after, Job):
            _note_job(before if isinstance(before, Job) else None, after)
        elif isinstance(after, Notification) and after.type in _NOTIFICATION_METRICS:
            count(_NOTIFICATION_METRICS[after.type])
            ids = {
                "tenant_id": after.tenant,
                "schedule_id": after.schedule_id,
                "action": after.action,
            }
            log.warning(after.type.replace("_", " "), extra=ids)


def _note_job(before: Job | None, job: Job) -> None:
    attempt = job.attempts[-1] if job.attempts else None
    if step := _is_in_flight(job) - _is_in_flight(before):
        _samples.append((_IN_FLIGHT, "Count", step))
    if event := attempt_event(before, job):
        _note_attempt(job, event)
    elif before and before.status == job.status:
        return
    if metric := _JOB_METRICS.get(job.status):
        count(metric)
    facts = {
        "job_id": job.id,
        "schedule_id": job.schedule_id,
        "tenant_id": job.tenant,
        "action": job.action,
        "status": job.status,
        "attempt": attempt and attempt.number,
        "outcome": attempt and attempt.outcome,
        "http_status": attempt and attempt.http_status,
    }
    level = logging.WARNING if job.status == "failed" else logging.INFO
    log.log(level, "job %s", job.status, extra=facts)


def _note_attempt(job: Job, event: AttemptEvent) -> None:
    if metric := _ATTEMPT_METRICS.get(event):
        count(metric)
    elif event == "started" and (late := lateness(job)) is not None:
        measure("LatenessMilliseconds", "Milliseconds", late)


def _is_in_flight(job: Job | None) -> bool:
    return job is not None and job.status == "running" and not job.attempts[-1].accepted


def _flush(stage: str) -> None:
    if not _samples:
        return
    metrics, counts = EphemeralMetrics(namespace="Duetime"), Counter[str]()
    metrics.set_default_dimensions(stage=stage)
    in_flight = 0
    while _samples:
        name, unit, value = _samples.popleft()
        if name == _IN_FLIGHT:
            in_flight = max(in_flight + int(value), 0)
            counts |= Counter({name: in_flight})
        elif unit == "Count":
            counts[name] += 1
        else:
            metrics.add_metric(name, unit, value)
    for name, number in counts.items():
        metrics.add_metric(name, "Count", number)
    if metrics.metric_set:
        metrics.flush_metrics()
