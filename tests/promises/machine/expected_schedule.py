"""What a schedule's owner expects of it, by plain arithmetic and none of Duetime's rules."""

from dataclasses import dataclass, field

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
PERIODS = {
    "30s": 30 * SECOND,
    "70s": 70 * SECOND,
    "*/2 * * * *": 2 * MINUTE,
    "20m": 20 * MINUTE,
    "hourly": HOUR,
    "daily": DAY,
    "monthly": 30 * DAY,
}


@dataclass
class ExpectedSchedule:
    incarnation: str
    spec: dict = field(default_factory=dict)
    anchor: int = 0
    paused: bool = False
    # The first occurrence that has had neither a job nor a record, and the last that has.
    next: int | None = None
    last: int = 0
    # The jobs asked for since the last pause, which it doesn't hold.
    asked_for: set = field(default_factory=set)
    has_replaced: bool = False

    @property
    def timing(self):
        pattern = next(filter(None, map(self.spec.get, ("every", "cron", "cadence"))), None)
        return pattern, self.spec.get("startAt")

    @property
    def period(self):
        return PERIODS[self.timing[0]]

    def revise(self, spec, now):
        """True if the timing has changed."""
        before, self.spec = self.timing, spec
        self.has_replaced |= spec.get("overlap") == "replace"
        if retimed := before != self.timing:
            self.anchor = 0 if "cron" in spec else spec.get("startAt", now)
        return retimed

    def after(self, time):
        time = max(time, self.spec.get("startAt", 0) - 1)
        return time + self.period - (time - self.anchor) % self.period

    def take_due(self, now, firing):
        """The occurrences up to now. Only a late firing may move those that follow."""
        due = range(self.next or now + 1, now + 1, self.period)
        if due:
            lateness, grace = now - due[0], self.spec.get("graceSeconds", 300)
            missed = len(due) > 1 or lateness // SECOND > grace
            delayed = missed and self.spec.get("missed") == "delay"
            if firing and (delayed or ("cadence" in self.spec and lateness > DAY)):
                self.anchor = now
            self.last, self.next = due[-1], self.after(now)
        return due

    def is_spent(self, stored):
        return stored.run_count >= self.spec.get("maxRuns", float("inf"))

    def pause(self):
        self.paused = True
        self.asked_for.clear()
