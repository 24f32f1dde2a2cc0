"""Timing as a user writes it, and its occurrences."""

from itertools import islice

import pytest

from duetime.core.errors import Invalid
from duetime.core.models.base import parse
from duetime.core.models.timing import TimingRequest
from duetime.core.times import to_iso
from tests.worlds.clock import START, ms


def recurrence(made_at, **fields):
    timing = parse(TimingRequest, fields).stored()
    return timing.recurrence(timing.anchor(made_at))


def times(count=3, after=START, **fields):
    return [to_iso(at) for at in islice(recurrence(ms(after), **fields).after(ms(after)), count)]


def refusal(**fields):
    with pytest.raises(Invalid) as refused:
        parse(TimingRequest, fields)
    return refused.value
