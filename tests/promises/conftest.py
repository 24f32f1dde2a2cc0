import os
from collections import Counter
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.stateful import run_state_machine_as_test

from tests.promises.machine.machine import Machine
from tests.worlds.cloud.faults import Faults
from tests.worlds.local import LocalWorld


@pytest.fixture
def make_local(tmp_path):
    return lambda seed: LocalWorld(Path(mkdtemp(dir=tmp_path)))


@pytest.fixture
def make_cloud(stack):
    """Under faults that loses, repeats and delays every kind of wake-up."""
    from tests.worlds.cloud.world import CloudWorld  # moto takes a second to import.

    def make(seed):
        losses = {"lost_ticks": 0.1, "lost_messages": 0.15, "lost_entries": 0.3}
        faults = Faults(seed, repeated_messages=0.3, index_lag=5000, message_delay=3000, **losses)
        return CloudWorld(stack, faults, DUETIME_SHARDS="1")

    return make


@pytest.fixture
def explore(monkeypatch):
    """Runs the machine, and gives a count of what happened."""
    # Hypothesis mixes in constants from whichever modules are loaded, which would undo the seed.
    monkeypatch.setattr(HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None)
    seeded = seed(int(os.environ.get("PROMISES_SEED", "1")))
    shrinking = [Phase.shrink] if "PROMISES_SHRINK" in os.environ else []  # It takes minutes.

    def run(make_world, runs, drain=True):
        seen = Counter()
        chosen = settings(
            max_examples=runs,
            stateful_step_count=25,
            phases=[Phase.generate, *shrinking],
            suppress_health_check=list(HealthCheck),
            report_multiple_bugs=False,
        )
        run_state_machine_as_test(seeded(lambda: Machine(make_world, seen, drain)), settings=chosen)
        return seen

    return run
