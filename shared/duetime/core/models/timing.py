"""When a schedule fires, as users state it, and previews."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from duetime.core.calendar.cron import parse_cron
from duetime.core.calendar.steps import Cadence, parse_every
from duetime.core.calendar.timing import DstFold, DstGap, Timing
from duetime.core.calendar.zones import canonical_zone
from duetime.core.limits import MAX_PREVIEW
from duetime.core.models.base import AnyCase, FieldError, Reply, Request, Time
from duetime.core.models.conversion import to_stored
from duetime.core.times import as_text, to_iso, to_ms

YEAR_SECONDS = 366 * 86_400


def _checked_every(value: object) -> str:
    parse_every(text := as_text(value))
    return text


def _checked_cron(text: str) -> str:
    parse_cron(text := text.strip())
    return text


class TimingRequest(Request):
    cadence: Annotated[Cadence, AnyCase] | None = None
    every: Annotated[str, BeforeValidator(_checked_every)] | None = None
    cron: Annotated[str, AfterValidator(_checked_cron)] | None = None
    timezone: Annotated[str, AfterValidator(canonical_zone)] = "UTC"
    start_at: Time | None = None
    end_at: Time | None = None
    max_runs: int | None = Field(default=None, ge=1, le=10**9)
    dst_gap: Annotated[DstGap, AnyCase] = "run"
    dst_fold: Annotated[DstFold, AnyCase] = "once"
    jitter_seconds: int = Field(default=0, ge=0, le=YEAR_SECONDS)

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

    def stored(self) -> Timing:
        return to_stored(Timing, self, *type(self).model_fields.keys() - Timing.__struct_fields__)


class PreviewRequest(TimingRequest):
    after: Time | None = None
    count: int = Field(default=10, ge=1, le=MAX_PREVIEW)


class Preview(Reply):
    description: str
    times: list[datetime]
