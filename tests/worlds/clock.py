from duetime.core.times import parse_time, to_ms
from duetime.service.ports import Clock

START = "2027-03-01T08:00:00Z"  # A Monday.


def ms(time):
    return to_ms(parse_time(time))


class SteppedClock(Clock):
    def __init__(self):
        self.ms = ms(START)

    def now(self):
        return self.ms

    def sleep(self, ms):
        self.ms += int(-(-ms // 1))
