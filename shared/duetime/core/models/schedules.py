"""Schedules: their timing, their policies, and previews."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    field_serializer,
    model_validator,
)
from pydantic.alias_generators import to_camel

from duetime.core.calendar.cron import Cron, parse_cron
from duetime.core.calendar.recurrence import Recurrence
from duetime.core.calendar.steps import CADENCES, Cadence, Step, parse_every
from duetime.core.calendar.zones import WallClock, canonical_zone, load_zone
from duetime.core.limits import MAX_FAILURES_BEFORE_PAUSE, MAX_PREVIEW
from duetime.core.models.actions import Retry
from duetime.core.models.base import (
    ActionName,
    AnyCase,
    FieldError,
    Label,
    PageQuery,
    Reply,
    Request,
    Time,
)
from duetime.core.models.jobs import JobStatus, Tickets
from duetime.core.times import END_OF_TIME, START_OF_TIME, as_text, to_iso, to_ms

ScheduleStatus = Literal["active", "paused", "completed", "cancelled"]
Missed = Literal["once", "all", "skip", "delay"]
Overlap = Literal["allow", "skip", "wait", "queue", "replace"]
BillingMode = Literal["subscription", "usage"]

_YEAR_SECONDS = 366 * 86_400
_LONG_CADENCES: dict[str | None, str] = {"weekly": "Every 7 days", "monthly": "Every 30 days"}


def _checked_every(value: object) -> str:
    parse_every(text := as_text(value))
    return text


def _checked_cron(text: str) -> str:
    parse_cron(text := text.strip())
    return text


class Timing(Request):
    cadence: Annotated[Cadence, AnyCase] | None = None
    every: Annotated[str, BeforeValidator(_checked_every)] | None = None
    cron: Annotated[str, AfterValidator(_checked_cron)] | None = None
    timezone: Annotated[str, AfterValidator(canonical_zone)] = "UTC"
    start_at: Time | None = None
    end_at: Time | None = None
    max_runs: int | None = Field(default=None, ge=1, le=10**9)
    dst_gap: Annotated[Literal["run", "skip"], AnyCase] = "run"
    dst_fold: Annotated[Literal["once", "twice"], AnyCase] = "once"
    jitter_seconds: int = Field(default=0, ge=0, le=_YEAR_SECONDS)

    @model_validator(mode="after")
    def _one_pattern_within_bounds(self) -> Self:
        given = [name for name in ("cadence", "every", "cron") if getattr(self, name)]
        if len(given) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise FieldError(
                given[-1] if given else "every", f"give one of cadence, every and cron{found}"
            )
        if self.start_at and self.end_at and self.end_at < self.start_at:
            end, start = to_iso(to_ms(self.end_at)), to_iso(to_ms(self.start_at))
            raise FieldError("endAt", f"{end} is before startAt, {start}; move one of them")
        return self

    @property
    def pattern(self) -> Cron | Step:
        if self.cadence:
            return Step(ms=CADENCES[self.cadence])
        return parse_every(self.every) if self.every else parse_cron(self.cron or "")

    def anchor(self, now: int) -> int:
        """The time that steps count from, for a schedule made at `now`."""
        return to_ms(self.start_at) if self.start_at else now

    def recurrence(self, anchor: int) -> Recurrence:
        pattern = self.pattern
        real_clock = isinstance(pattern, Cron) and pattern.follows_real_clock
        clock = WallClock(
            load_zone(self.timezone),
            run_in_gap=self.dst_gap == "run" and not real_clock,
            twice_in_fold=self.dst_fold == "twice" or real_clock,
        )
        end = to_ms(self.end_at) if self.end_at else END_OF_TIME
        return Recurrence(pattern, clock, anchor, self.anchor(START_OF_TIME), end)

    def describe(self, anchor: int) -> str:
        pattern = self.pattern
        if isinstance(pattern, Cron):
            text = pattern.description
        else:
            text = pattern.describe(self.recurrence(anchor).clock.wall(anchor))
        if isinstance(pattern, Cron) or not pattern.ms:
            text += f" ({self.timezone})"
        bounds = (
            self.start_at and f"from {to_iso(to_ms(self.start_at))}",
            self.end_at and f"until {to_iso(to_ms(self.end_at))}",
            self.max_runs and ("once" if self.max_runs == 1 else f"{self.max_runs:,} times"),
            self.jitter_seconds and f"delayed by up to {self.jitter_seconds:,} s",
        )
        return ", ".join(
            [_LONG_CADENCES.get(self.cadence, text), *(bound for bound in bounds if bound)]
        )


class ScheduleTerms(Timing):
    action: ActionName
    retry: Retry | None = None
    missed: Annotated[Missed, AnyCase] = "once"
    grace_seconds: int | None = Field(default=None, ge=0, le=_YEAR_SECONDS)
    overlap: Annotated[Overlap, AnyCase] = "skip"
    max_failure_before_pause: int | None = Field(default=None, ge=1, le=MAX_FAILURES_BEFORE_PAUSE)
    billing_mode: Annotated[BillingMode, AnyCase] = "subscription"
    managed_by: Label | None = None

    @model_validator(mode="after")
    def _cron_cannot_be_delayed(self) -> Self:
        if self.cron and self.missed == "delay":
            raise FieldError("missed", "a cron can't count on from now; use once, all or skip")
        return self


class ScheduleRequest(ScheduleTerms):
    payload: Any = Field(default_factory=dict)
    enabled: bool | None = None


class ScheduleView(Reply, ScheduleRequest):
    model_config = Reply.model_config

    schedule_id: str
    work_id: str | None
    status: ScheduleStatus
    status_reason: str | None
    description: str
    next_run_at: datetime | None
    last_run_at: datetime | None
    last_run_status: JobStatus | None
    failure_count: int
    run_count: int
    created_at: datetime
    default_grace_seconds: int = 300

    @field_serializer("retry", mode="wrap", when_used="unless-none")
    def _as_given(self, retry: Retry, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """The rest comes from the action. With no return type, the JSON schema stays Retry's."""
        given = retry.model_fields_set | set(map(to_camel, retry.model_fields_set))
        return {name: value for name, value in serialize(retry).items() if name in given}


class ScheduleQuery(PageQuery):
    status: Annotated[ScheduleStatus, AnyCase] | None = None
    due_before: Time | None = None


class BackfillRequest(Request):
    start: Time = Field(alias="from")
    to: Time

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.to < self.start:
            raise FieldError("to", f"{to_iso(to_ms(self.to))} is before `from`; swap them")
        return self


class Backfill(Tickets):
    count: int


class PreviewRequest(Timing):
    after: Time | None = None
    count: int = Field(default=10, ge=1, le=MAX_PREVIEW)


class Preview(Reply):
    description: str
    times: list[datetime]
