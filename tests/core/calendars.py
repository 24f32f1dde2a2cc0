"""Timing as a user writes it, and its occurrences."""

from itertools import islice

import pytest

from duetime.core.calendar.never_fires import refuse_if_never_fires
from duetime.core.errors import Invalid
from duetime.core.models.base import parse
from duetime.core.models.timing import TimingRequest
from duetime.core.times import to_iso
from tests.worlds.clock import START, ms


def stored(**fields):
    return parse(TimingRequest, fields).stored()


def recurrence(made_at, **fields):
    timing = stored(**fields)
    return timing.recurrence(timing.anchor(made_at))


def description(**fields):
    timing = stored(**fields)
    return timing.describe(timing.anchor(ms(START)))


def shortest_gap(**fields):
    timing = stored(**fields)
    return timing.shortest_gap(timing.anchor(ms(START)))


def times(count=3, after=START, **fields):
    return [to_iso(at) for at in islice(recurrence(ms(after), **fields).after(ms(after)), count)]


def refusal(**fields):
    def check():
        timing = stored(**fields)
        refuse_if_never_fires(timing, timing.anchor(ms(START)), ms(START))

    with pytest.raises(Invalid) as refused:
        check()
    return refused.value
