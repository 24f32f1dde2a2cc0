"""Totals are exact for any range, cost little, and make no record hot."""

from itertools import combinations
from unittest.mock import Mock, patch

import pytest

from duetime.core.settings import Settings
from duetime.service import totals
from duetime.service.engine.engine import Engine
from duetime.service.runtime import Runtime
from tests.worlds.clock import ms
from tests.worlds.receiver import Crash

PAID = {"action": "system/echo", "billingMode": "usage"}


@pytest.fixture(autouse=True)
def close_spacing(monkeypatch):
    monkeypatch.setattr(totals, "SPACING", 3)


def run_for(world, acme, duration):
    """Two paid runs a second, which are often billed in the same millisecond."""
    for id in "ab":
        acme.put(f"/schedules/{id}", **PAID, every="1s")
    world.advance(duration)
    for id in "ab":
        acme.delete(f"/schedules/{id}")


def assert_exact(acme):
    entries = [(ms(entry["billedAt"]), entry["amountCents"]) for entry in acme.items("/usage")]
    edges = sorted({at + step for at, _ in entries[:: len(entries) // 5] for step in (0, 1)})
    for start, end in combinations([edges[0] - 10**9, *edges, edges[-1] + 10**9], 2):
        expected = sum(cents for at, cents in entries if start <= at < end)
        assert acme.get(f"/usage?from={start}&to={end}&limit=1")["totalCents"] == expected
    return entries


def spy_on(world, verb):
    return patch.object(world.store, verb, wraps=getattr(world.store, verb))


def latest(world):
    return world.store.get(["total/acme/latest"])


def test_totals_are_exact_before_and_after_they_are_rolled_up(world, acme):
    run_for(world, acme, "20s")
    world.put("/plans/standard", maxWorks=5, cadences=["daily"], usagePriceCents=7)
    run_for(world, acme, "10s")
    assert len(assert_exact(acme)) == 60
    world.advance("10m")
    assert latest(world)
    assert_exact(acme)


def test_a_roll_up_that_crashes_or_loses_a_race_counts_nothing_twice(world, acme):
    def crash():
        raise Crash

    world.before_commit(crash, "total/")
    world.before_commit(lambda: roll_up_elsewhere(world), "total/")
    run_for(world, acme, "20s")
    world.advance("20m")
    assert latest(world)
    assert len(assert_exact(acme)) == 40


def roll_up_elsewhere(world):
    store, now = world.store, world.clock.now()
    due = [entry.key for lane in store.lanes("litter") for entry in store.due(lane, now, None, 99)]
    assert due
    runtime = Runtime(store, Mock(), Settings.read({}), world.clock)
    Engine(runtime, {}).begin(due)


def test_runs_billed_after_the_clock_was_set_back_are_counted(world, acme):
    run_for(world, acme, "20s")
    world.advance("10m")
    assert latest(world)
    world.clock.jump(-615_000)
    acme.put("/schedules/c", **PAID, every="1d")
    for _ in range(3):
        acme.post("/schedules/c/run")
        world.advance("1s")
    world.advance("20m")
    assert len(assert_exact(acme)) == 43


def test_the_runs_of_different_schedules_write_no_record_in_common(local):
    acme = local.member("acme", plan="premium")
    for n in range(15):
        acme.put(f"/schedules/s{n}", **PAID, every="1s")
    with spy_on(local, "commit") as commit:
        local.advance("2s")
    commits = [{w.key for w in writes} for call in commit.call_args_list for writes in call.args[0]]
    billing = [keys for keys in commits if any(key.startswith("ledger/") for key in keys)][:15]
    assert len(billing) == 15
    assert sum(map(len, billing)) == len(set().union(*billing))


def test_a_page_from_inside_a_day_reads_few_entries(local):
    acme, start = local.member("acme", plan="premium"), local.clock.now()
    run_for(local, acme, "200s")
    local.advance("1m")
    seen, list_ = [], local.store.list

    def counted(*arguments):
        seen.extend(entries := list_(*arguments))
        return entries

    with patch.object(local.store, "list", counted):
        assert acme.get(f"/usage?from={start + 50_500}&limit=1")["totalCents"] == 300 * 500
    assert len(seen) < 60
