"""The migration from format 1, which release 0.1.0 wrote.

A record is upgraded as it is read, and is stored in the new format with its next change.
"""

import re
from collections import Counter
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from duetime.core.choices import JobStatus, Origin
from duetime.core.records.schedules import Backlog, Dismissal, Run, RunState

PREFIX = b'{"format":1,'

_RENAMED = {
    "terms": "spec",
    "borrowed": "usesSharedAction",
    "forgiven": "attemptOffset",
    "unsettledAt": "continueAt",
    "patience": "heartbeatTimeout",
}
# Users' JSON, which must come through byte for byte.
_DOCUMENTS = ("json", "payload", "result", "request", "sourceRepository")
_ENDINGS: dict[str, tuple[JobStatus, str]] = {
    "replaced": ("cancelled", "a newer run replaced it (overlap: replace)"),
    "superseded": ("skipped", "a newer run took its place in the line (overlap: wait)"),
}
_CALENDAR_RATE = re.compile(r"rate ?\(\s*([\d.]+)\s*(d|w|mo|y)[a-z]*\s*\)", re.IGNORECASE)

Fields = dict[str, Any]


class _OldRun(NamedTuple):
    job_id: str
    at: int
    origin: Origin
    state: str = "unwritten"
    held: bool = False
    despite_pause: bool = False
    # How it was to be ended, by a commit that had yet to be made.
    fate: str | None = None

    @property
    def waiting(self) -> bool:
        return self.held or self.state in ("unwritten", "queued")

    def upgraded(self, position: int = 0) -> Run:
        states: dict[str, RunState] = {"unwritten": "new", "running": "running", "retry": "retry"}
        state = states.get(self.state, "ready")
        return Run(self.job_id, self.at, self.origin, position, state, put_back=self.held)


def upgrade(kind: str, body: bytes) -> bytes:
    members = msgspec.json.decode(body, type=dict[str, Raw]).items()
    fields = _renamed({n: v if n in _DOCUMENTS else msgspec.json.decode(v) for n, v in members})
    if kind == "job":
        fields["attempts"] = [_renamed(attempt) for attempt in fields.get("attempts", ())]
    elif kind == "schedule":
        _upgrade_schedule(fields)
    return msgspec.json.encode(fields | {"format": 2})


def _renamed(fields: Fields) -> Fields:
    return {_RENAMED.get(name, name): value for name, value in fields.items()}


def _upgrade_schedule(schedule: Fields) -> None:
    schedule["payloadUsed"] = "lastRunAt" in schedule
    _upgrade_runs(schedule, schedule.pop("runs", {}))
    spec = schedule["spec"]
    # `rate(1 day)` was a calendar step, which is what `1d` goes on meaning.
    if rate := _CALENDAR_RATE.fullmatch(spec.get("every") or ""):
        spec["every"] = rate[1] + rate[2].lower()


def _upgrade_runs(schedule: Fields, stored: dict[str, list[Any]]) -> None:
    """Format 1 listed every unfinished job. Those that wait become a backlog yet to be written."""
    runs = [_OldRun(job_id, *fields) for job_id, fields in stored.items()]

    def is_paused(run: _OldRun) -> bool:
        return bool(schedule.get("paused")) and not run.despite_pause and "ended" not in schedule

    active = [run for run in runs if not run.waiting]
    current = next((run for run in active if run.state == "running" or not is_paused(run)), None)
    schedule["current"] = current and current.upgraded()
    schedule["alongside"] = len(active) - bool(current)
    schedule["runningAlongside"] = sum(run.state == "running" for run in active if run != current)
    # A job of format 1 has a pause count of 0, so a count of 1 holds it. Where a pause has stopped
    # some and let others run, all are held: a late run is better than one during a pause.
    schedule["pauseCount"] = int(any(map(is_paused, active)))

    waiting = [run for run in runs if run.waiting]
    waiting.sort(key=lambda run: (not is_paused(run), not run.fate))
    schedule["unwritten"] = unwritten = [run.upgraded(n) for n, run in enumerate(waiting)]
    held = sum(map(is_paused, waiting))
    for name, head, tail in (("held", 0, held), ("backlog", held, len(waiting))):
        schedule[name] = Backlog(head, tail, Counter(run.kind for run in unwritten[head:tail]))
    if ended := schedule.get("ended"):
        schedule["dismissal"] = Dismissal(len(waiting), "cancelled", f"its schedule was {ended}")
    elif not held and (fates := [run.fate for run in waiting if run.fate]):
        schedule["dismissal"] = Dismissal(len(fates), *_ENDINGS[fates[0]])
