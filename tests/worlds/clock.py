from duetime.core.times import parse_time, to_ms
from duetime.testing import stepping

START = "2027-03-01T08:00:00Z"  # A Monday.


def ms(time):
    return to_ms(parse_time(time))


class SteppedClock(stepping.SteppedClock):
    def __init__(self):
        super().__init__(ms(START))

    def jump(self, ms):
        """The time of day is set, and no time passes."""
        self.ms += ms
        self.drift -= ms
