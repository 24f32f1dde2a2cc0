"""How the sending process spreads a burst, on virtual time."""

import asyncio

import pytest

from duetime.local.sending.pacing import Pacer
from duetime.testing.stepping import SteppedClock
from tests.worlds.virtual_time import VirtualLoop


def send(number, answer_ms, gap_ms=0):
    """When each delivery started, and the most that were under way."""
    clock, starts, under_way, peaks = SteppedClock(0), [], set(), []

    async def story():
        pacer, loop = Pacer(), asyncio.get_running_loop()

        def answer(n):
            under_way.remove(n)
            pacer.answered(n)

        for n in range(number):
            await pacer.wait_to_start(n)
            under_way.add(n)
            starts.append(clock.ms)
            peaks.append(len(under_way))
            loop.call_later(answer_ms / 1000, answer, n)
            clock.ms += gap_ms

    with asyncio.Runner(loop_factory=lambda: VirtualLoop(clock)) as runner:
        runner.run(story())
    return starts, max(peaks)


def test_a_quick_target_is_sent_few_at_once():
    starts, most = send(5000, answer_ms=2)
    assert most <= 128
    assert starts[-1] < 200


@pytest.mark.parametrize("answer_ms", [20, 1000, 60_000])
def test_slow_targets_are_still_sent_ten_thousand_a_second(answer_ms):
    starts, _ = send(5000, answer_ms)
    assert starts[-1] <= 500


def test_a_trickle_to_slow_targets_never_waits():
    starts, _ = send(500, answer_ms=60_000, gap_ms=1)
    assert starts == list(range(500))
