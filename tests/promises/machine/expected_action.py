"""An action as its user was last told that it stands, and what its limits allow."""

from dataclasses import dataclass, field

MINUTE = 60_000


@dataclass
class ExpectedAction:
    url: str = ""
    paused: bool = False
    concurrency: int | None = None
    per_minute: int | None = None
    # Of the attempts that were sent under a rate.
    start_times: list[int] = field(default_factory=list)

    def objection(self, started_at, others_under_way):
        """Why an attempt that has just been stored must not be sent, if there is a reason."""
        if self.paused:
            return "4: an attempt started while its action was paused"
        if self.concurrency and others_under_way >= self.concurrency:
            return f"limits: over {self.concurrency} attempts were under way"
        gaps = (abs(started_at - earlier) for earlier in self.start_times)
        if self.per_minute and min(gaps, default=MINUTE) < MINUTE / self.per_minute:
            return f"limits: attempts started faster than {self.per_minute} a minute"
        return None
