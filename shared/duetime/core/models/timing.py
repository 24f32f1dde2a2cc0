"""When a schedule fires, as users state it, and previews."""

from collections.abc import Mapping
from datetime import datetime
from math import prod
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator
from pydantic.alias_generators import to_camel

from duetime.core.calendar.business_days import OnClosedDay
from duetime.core.calendar.cron import Crons, parse_cron, parse_crons
from duetime.core.calendar.pattern import Pattern
from duetime.core.calendar.rrule import RuleSet, parse_rrule
from duetime.core.calendar.steps import Cadence, parse_every
from duetime.core.calendar.timing import PATTERN_FIELDS, DstFold, DstGap, Timing
from duetime.core.calendar.zones import canonical_zone, in_zone, same_zone
from duetime.core.errors import shown
from duetime.core.limits import DAY, MAX_CRON_LENGTH, MAX_PREVIEW
from duetime.core.models.base import AnyCase, FieldError, Reply, Request, Time, parse
from duetime.core.models.business_days import BusinessDaysRequest
from duetime.core.models.conversion import to_stored
from duetime.core.times import as_text, parse_time_or_wall, to_iso, to_ms
from duetime.core.values import known_fields

YEAR_SECONDS = 366 * 86_400
MAX_CRONS = 20
MAX_RRULES = 4
MAX_RRULE_LENGTH = 20_000
# For BYSETPOS in weekly, monthly and yearly rules.
MAX_POSITIONS = 31
MAX_TIMES_TO_CHOOSE_FROM = 1440

# With no offset, it is a naive datetime until the model that holds it applies its time zone.
TimeOrWall = Annotated[
    datetime,
    BeforeValidator(parse_time_or_wall),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "number"}]}, "validation"),
]


def _checked_every(value: object) -> str:
    parse_every(text := as_text(value))
    return text


def _checked_cron(value: object) -> str | list[str]:
    typed = [value] if isinstance(value, str) else value
    if not isinstance(typed, list | tuple) or not all(isinstance(text, str) for text in typed):
        raise ValueError(f"{shown(value)} is not a cron; give a string, or a list of them")
    if not 1 <= len(typed) <= MAX_CRONS:
        raise ValueError(f"a list of {len(typed):,} crons is not accepted; give 1 to {MAX_CRONS}")
    texts = [_short(text.strip(), MAX_CRON_LENGTH) for text in typed]
    if isinstance(parse_crons(tuple(texts)), Crons):
        for text in texts:
            _refuse_if_no_date(text)
    return texts[0] if isinstance(value, str) else texts


def _refuse_if_no_date(text: str) -> None:
    if not (cron := parse_cron(text)).first_day:
        fields = "month, day-of-week and year" if cron.years else "month and day-of-week"
        raise ValueError(
            f"{shown(text)} never fires, as no date matches its day-of-month, {fields}; "
            "for the last day of a month write L"
        )


def _checked_rrule(text: str) -> str:
    rules = parse_rrule(text := _short(text.strip(), MAX_RRULE_LENGTH)).event.rules
    if len(rules) > MAX_RRULES:
        raise ValueError(f"{len(rules):,} RRULE lines are over the limit of {MAX_RRULES}")
    return text


def _refuse_if_slow(text: str) -> None:
    """dateutil tries each position in each period, and lists a day's times for each year."""
    rules = [rule for rule in parse_rrule(text).event.rules if rule.positions and rule.period > DAY]
    if (positions := sum(len(rule.positions) for rule in rules)) > MAX_POSITIONS:
        raise FieldError(
            "rrule",
            f"{positions:,} BYSETPOS values are over the limit of {MAX_POSITIONS}; "
            "name the days and times with the other parts",
        )
    for rule in rules:
        times = prod(len(part) or 1 for part in (rule.hours, rule.minutes, rule.seconds))
        if times > MAX_TIMES_TO_CHOOSE_FROM:
            raise FieldError(
                "rrule",
                f"BYSETPOS chooses among {times:,} times a day, which is over the limit of "
                f"{MAX_TIMES_TO_CHOOSE_FROM:,}; list fewer in BYHOUR, BYMINUTE or BYSECOND",
            )


def _short(text: str, most: int) -> str:
    if len(text) > most:
        raise ValueError(f"{len(text):,} characters is over the limit of {most:,}")
    return text


class TimingFields(Request):
    """Each field is checked by itself, so that a request may give only some of them."""

    cadence: Annotated[Cadence, AnyCase] | None = Field(
        default=None, description="Exactly 1 hour, 24 hours, 7 days or 30 days."
    )
    every: Annotated[str, BeforeValidator(_checked_every)] | None = Field(
        default=None, description="An interval: 15m, 2h, 1d, 1mo."
    )
    cron: Annotated[str | list[str], BeforeValidator(_checked_cron)] | None = Field(
        default=None, description="A cron expression, or up to 20 that fire together."
    )
    rrule: Annotated[str, AfterValidator(_checked_rrule)] | None = Field(
        default=None, description="An RFC 5545 rule: FREQ=WEEKLY;INTERVAL=2;BYDAY=TU."
    )
    timezone: Annotated[str, AfterValidator(canonical_zone)] = Field(
        default="UTC", description="An IANA or Windows zone name: Europe/Paris."
    )
    start_at: TimeOrWall | None = Field(
        default=None, description="The earliest occurrence. Intervals and rules count from it."
    )
    end_at: TimeOrWall | None = Field(default=None, description="The latest occurrence.")
    max_runs: int | None = Field(
        default=None, ge=1, le=10**9, description="Stop after this many runs."
    )
    dst_gap: Annotated[DstGap, AnyCase] = Field(
        default="run", description="For a time that the clocks skip."
    )
    dst_fold: Annotated[DstFold, AnyCase] = Field(
        default="once", description="For a time that the clocks repeat."
    )
    jitter_seconds: int = Field(
        default=0, ge=0, le=YEAR_SECONDS, description="Delay each run by up to this."
    )
    business_days: BusinessDaysRequest | None = Field(
        default=None, description="Which days are open, in the schedule's time zone."
    )
    on_closed_day: Annotated[OnClosedDay, AnyCase] = Field(
        default="skip", description="Drop an occurrence on a closed day, or move it."
    )

    @property
    def own_zone(self) -> str | None:
        """The time zone that the text of the cron or the rule names."""
        pattern = self._calendar_pattern
        return pattern.zone if pattern else None

    @property
    def is_interval(self) -> bool:
        """Only an interval can count on from a late run."""
        return not isinstance(self._calendar_pattern, Crons | RuleSet)

    def applied_to(self, timing: Timing) -> Timing:
        """The timing with the fields that this request gives. Null clears all but a pattern."""
        given = self.model_dump(include=set(TimingFields.model_fields), exclude_unset=True)
        changes = {k: v for k, v in given.items() if v is not None or k not in PATTERN_FIELDS}
        if not changes:
            return timing
        replaced = superseded_by(changes)
        kept = {name: value for name, value in known_fields(timing).items() if name not in replaced}
        return parse(TimingRequest, kept | changes).stored()

    @property
    def _calendar_pattern(self) -> Pattern | None:
        if self.rrule:
            return parse_rrule(self.rrule)
        cron = tuple(self.cron) if isinstance(self.cron, list) else self.cron
        return parse_crons(cron) if cron else None


class TimingRequest(TimingFields):
    @model_validator(mode="after")
    def _complete(self) -> Self:
        given = [name for name in PATTERN_FIELDS if getattr(self, name)]
        if len(given) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise FieldError(
                given[-1] if given else "every",
                f"give one of cadence, every, cron and rrule{found}",
            )
        if self.on_closed_day != "skip" and not self.business_days:
            raise FieldError("onClosedDay", "no day is closed; give businessDays too, such as {}")
        if self.rrule:
            _refuse_if_slow(self.rrule)
        self._take_own_zone(given[0])
        self._resolve_wall_time("start_at")
        self._resolve_wall_time("end_at")
        if self.start_at and self.end_at and self.end_at < self.start_at:
            end, start = to_iso(to_ms(self.end_at)), to_iso(to_ms(self.start_at))
            raise FieldError("endAt", f"{end} is before startAt, {start}; move one of them")
        return self

    def stored(self) -> Timing:
        return to_stored(Timing, self, *type(self).model_fields.keys() - Timing.__struct_fields__)

    def _take_own_zone(self, field: str) -> None:
        if not (zone := self.own_zone):
            return
        if "timezone" not in self.model_fields_set:
            self._set("timezone", zone)
        elif not same_zone(zone, self.timezone):
            raise FieldError(
                "timezone", f"{self.timezone} differs from the {field}'s own {zone}; keep one"
            )

    def _resolve_wall_time(self, name: str) -> None:
        if (moment := getattr(self, name)) and not moment.tzinfo:
            try:
                if "timezone" not in self.model_fields_set:
                    text = shown(moment.isoformat())
                    raise ValueError(f"{text} has no UTC offset; add one, or give timezone")
                self._set(name, in_zone(moment, self.timezone))
            except ValueError as error:
                raise FieldError(to_camel(name), str(error)) from None

    def _set(self, name: str, value: Any) -> None:
        """The model is frozen, and is still being built."""
        self.__dict__[name] = value
        self.model_fields_set.add(name)


def superseded_by(changes: Mapping[str, Any]) -> set[str]:
    """The stored fields that give way to an edit, besides those that it sets. Names are JSON's."""
    patterns = {name: changes[name] for name in PATTERN_FIELDS if changes.get(name) is not None}
    names = set(PATTERN_FIELDS if patterns else ())
    if parse(TimingFields, patterns).own_zone:
        names.add("timezone")
    if changes.get("businessDays", {}) is None:
        names.add("onClosedDay")
    return names


class PreviewRequest(TimingRequest):
    after: Time | None = Field(default=None, description="Look from this time, if not from now.")
    count: int = Field(default=10, ge=1, le=MAX_PREVIEW, description="How many times to give.")


class Adjusted(Reply):
    """An occurrence on a closed day."""

    original: datetime = Field(alias="from")
    to: datetime | None = Field(description="Where it moved. Null if it was dropped.")
    reason: str


class Preview(Reply):
    description: str
    times: list[datetime]
    timezone: str = "UTC"
    adjusted: list[Adjusted] = []
