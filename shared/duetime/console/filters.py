"""Template filters that put values into words. The script restates times in the viewer's zone."""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo

from markupsafe import Markup

from duetime.core.limits import DAY, HOUR, MINUTE, SECOND
from duetime.core.models.actions import Limits
from duetime.core.models.jobs import JobView
from duetime.core.records.schedules import work_of
from duetime.core.times import to_datetime, to_iso, to_ms
from duetime.service.usecases.overview import MAX_COUNT

_UNITS = (("d", DAY), ("h", HOUR), ("min", MINUTE), ("s", SECOND))
_AWAITED = {
    "resume": "its action to be resumed",
    "throttle": "the target, which asked for a break",
    "concurrency": "a free place within its action's limit",
    "rate": "its turn at its action's rate",
    "capacity": "Duetime to have room",
}


def ms(moment: datetime | int) -> int:
    return moment if isinstance(moment, int) else to_ms(moment)


def stamp(moment: datetime | int, pattern: str, zone: tzinfo = UTC) -> str:
    return to_datetime(ms(moment)).astimezone(zone).strftime(pattern)


def time_element(moment: datetime | int) -> Markup:
    element = Markup('<time datetime="{0}" title="{0}" data-as="date">{1}</time>')
    return element.format(to_iso(ms(moment)), stamp(moment, "%b %d, %H:%M:%S UTC"))


def duration(length: float) -> str:
    """Milliseconds in their two largest units: `2 h 5 min`."""
    if length < SECOND:
        return f"{max(length, 0):.0f} ms"
    if length < 10 * SECOND:
        return f"{round(length / SECOND, 1):g} s"
    parts, rest = list[str](), int(length)
    for unit, size in _UNITS:
        if rest >= size or parts:
            count, rest = divmod(rest, size)
            parts.append(f"{count:,} {unit}" if count else "")
    return " ".join(parts[:2]).strip()


def relative(moment: datetime | int, now: int) -> str:
    ahead = ms(moment) - now
    if abs(ahead) < SECOND:
        return "now"
    grain = SECOND if abs(ahead) < 10 * MINUTE else MINUTE
    length = duration(abs(ahead) // grain * grain)
    return f"in {length}" if ahead > 0 else f"{length} ago"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(count: int) -> str:
    """A count that stopped at its limit."""
    return f"{MAX_COUNT:,}+" if count > MAX_COUNT else f"{count:,}"


def sentence(text: str) -> str:
    """An identifier that opens a message keeps its case."""
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text


def money(cents: int) -> str:
    return f"${cents // 100:,}.{cents % 100:02}"


def limits(given: Limits | None) -> str:
    if not given:
        return ""
    at_once = f"{given.concurrency:,} at once" if given.concurrency else None
    return ", ".join(filter(None, (at_once, given.rate)))


def state(job: JobView) -> str:
    """A job's status, with the kinds of waiting told apart."""
    if job.status != "pending":
        return job.status
    if job.hold:
        return "held" if job.hold == "paused" else "queued"
    if job.waiting_for:
        return "waiting"
    return "retrying" if job.retrying else "pending"


def awaited(waiting_for: str) -> str:
    """What a job waits for, to follow "waiting for"."""
    return _AWAITED.get(waiting_for, waiting_for)


def schedule_path(schedule_id: str) -> str:
    """The page of a schedule, which for a work's is the work's."""
    work = work_of(schedule_id)
    return f"/works/{work}" if work else f"/schedules/{schedule_id}"


FILTERS: dict[str, Callable[..., object]] = {
    **{each.__name__: each for each in (ms, stamp, time_element, duration, relative)},
    **{
        each.__name__: each
        for each in (counted, tally, sentence, money, state, awaited, schedule_path)
    },
    "limits": limits,
    "iso": lambda moment: to_iso(ms(moment)),
}
