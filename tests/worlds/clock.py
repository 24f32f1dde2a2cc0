from duetime.core.times import parse_time, to_ms
from duetime.service.ports import Clock

START = "2027-03-01T08:00:00Z"  # A Monday.


def ms(time):
    return to_ms(parse_time(time))


class SteppedClock(Clock):
    def __init__(self):
        self.ms = ms(START)
        self._drift = 0

    def now(self):
        return self.ms

    def sleep(self, ms):
        self.ms += int(-(-ms // 1))

    def monotonic(self):
        return self.ms + self._drift

    def outwait(self, ms):
        """The time of day stands still, so that scenarios keep the same times on both runtimes."""
        self._drift += ms + 1

    async def sleep_until(self, instant):
        self.ms = max(self.ms, instant)

    def jump(self, ms):
        """The time of day is set, and no time passes."""
        self.ms += ms
        self._drift -= ms
