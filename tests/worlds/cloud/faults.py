"""How unkind the cloud is. The defaults change no result and no whole-second time."""

from collections import Counter
from dataclasses import dataclass, field
from random import Random


@dataclass
class Faults:
    seed: int = 0

    # Chances, from 0 to 1.
    double_ticks: float = 0.1
    repeated_messages: float = 0.1
    failed_entries: float = 0.1
    throttling: float = 0.05
    conflicts: float = 0.05
    lost_replies: float = 0.05
    empty_pages: float = 0.05
    missed_polls: float = 0.5
    # A write takes effect, and every one of the SDK's tries times out.
    unanswered_writes: float = 0
    lost_ticks: float = 0
    lost_messages: float = 0
    lost_entries: float = 0

    # The most, in milliseconds.
    index_lag: int = 1000
    tick_delay: int = 0
    message_delay: int = 0

    # Ticks fall on multiples of this, and a message that would be early is held until its time.
    # So no worker has to wait, which would carry the one clock past the time that a test asked for.
    grain: int = 1000
    hold_early_messages: bool = True
    # The services, or single operations, that time out.
    outages: set[str] = field(default_factory=set)
    # What a worker has left as its handler starts, if not its whole time-out.
    worker_time: int | None = None

    def __post_init__(self):
        self.random = Random(self.seed)
        self.struck = Counter()

    @classmethod
    def calm(cls, **faults):
        chances = [name for name, kind in cls.__annotations__.items() if kind is float]
        return cls(**{**dict.fromkeys(chances, 0), "index_lag": 0, **faults})

    @classmethod
    def usual(cls):
        """For the concurrent cloud: nothing fails, and nothing is kinder than on AWS."""
        return cls.calm(index_lag=200, missed_polls=0.5, grain=1, hold_early_messages=False)

    def strikes(self, fault):
        struck = self.random.random() < getattr(self, fault)
        self.struck[fault] += struck
        return struck

    def up_to(self, most):
        return self.random.randint(0, most) if most else 0
