"""The total of any range of a ledger: the difference of two running totals, and a few entries."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice

from msgspec.structs import replace

from duetime.core.limits import DAY
from duetime.core.records.base import Index
from duetime.core.records.ledger import LATEST, LedgerEntry, RollUp, RunningTotal, Subtotal
from duetime.service.change import Change
from duetime.service.paging import everything
from duetime.service.ports import IndexEntry, Listing
from duetime.service.runtime import Runtime

# About how many entries lie between one running total and the next, and between two roll-ups.
SPACING = 200
_TOTALS_A_STEP = 20
_ENTRIES_A_READ = 1000


def total(runtime: Runtime, tenant: str, start: int, end: int) -> int:
    """Of the entries billed from `start` and before `end`."""
    return _by_running_totals(runtime, tenant, start, end) + _by_day(runtime, tenant, start, end)


def between(names: list[str], start: int, end: int) -> Listing:
    return Listing(Index.BY_OWNER, names if start < end else [], least=start, most=end - 1)


def roll_up(runtime: Runtime, key: str) -> None:
    """Writes the next running totals, once the index is sure to show all that they count."""
    runtime.change(partial(_roll_up, runtime, key))


def _roll_up(runtime: Runtime, key: str, change: Change) -> None:
    request = change.read(key)
    if not isinstance(request, RollUp) or request.at > change.now:
        return
    settled = request.through + runtime.index_lag
    if change.now < settled:
        change.put(replace(request, at=settled, claim=None))
        return
    latest = change.get(RunningTotal, request.tenant, LATEST)
    latest = latest or RunningTotal(tenant=request.tenant, id=LATEST)
    for each in islice(_totals_after(runtime, latest, request.through + 1), _TOTALS_A_STEP):
        change.put(each)
        change.put(replace(each, id=str(each.before)))
    change.delete(request.key)


def _totals_after(runtime: Runtime, latest: RunningTotal, end: int) -> Iterator[RunningTotal]:
    cents, count = latest.cents, 0
    entries = _index_entries(runtime, latest.tenant, latest.before, end)
    for billed_at, together in groupby(entries, lambda entry: entry.sort):
        for entry in together:
            cents, count = cents + LedgerEntry.cents_of(entry.key), count + 1
        if count >= SPACING:
            yield replace(latest, before=billed_at + 1, cents=cents)
            count = 0


def _by_running_totals(runtime: Runtime, tenant: str, start: int, end: int) -> int:
    def of_entries(start: int, end: int) -> int:
        entries = _index_entries(runtime, tenant, start, end)
        return sum(LedgerEntry.cents_of(entry.key) for entry in entries)

    last = _total_by(runtime, tenant, end)
    if last.before <= start:
        return of_entries(start, end)
    first = _total_by(runtime, tenant, start)
    until_start = first.cents + of_entries(first.before, start)
    return last.cents + of_entries(last.before, end) - until_start


def _total_by(runtime: Runtime, tenant: str, time: int) -> RunningTotal:
    """The latest that counts nothing billed at the time or after it."""
    listing = Listing(Index.BY_OWNER, [RunningTotal.listing(tenant)], descending=True, most=time)
    for entry in runtime.store.list(listing, None, 1):
        if isinstance(found := runtime.read().read(entry.key), RunningTotal):
            return found
    return RunningTotal(tenant=tenant, id="0")


def _index_entries(runtime: Runtime, tenant: str, start: int, end: int) -> Iterator[IndexEntry]:
    listing, after = between([LedgerEntry.listing_of(tenant, True)], start, end), None
    while listing.names:
        yield from (entries := runtime.store.list(listing, after, _ENTRIES_A_READ))
        if len(entries) < _ENTRIES_A_READ:
            return
        after = entries[-1]


def _by_day(runtime: Runtime, tenant: str, start: int, end: int) -> int:
    """Whole days come from their subtotals, and only the part days at each end from entries."""
    days = between([Subtotal.listing(tenant)], start - start % DAY, end)
    subtotals = [*everything(runtime, Subtotal, days)]
    parts = {each.day for each in subtotals if not start <= each.day <= end - DAY}
    cents = sum(each.cents for each in subtotals if each.day not in parts)
    name = LedgerEntry.listing_of(tenant, False)
    for day in parts:
        listing = between([name], max(start, day), min(end, day + DAY))
        cents += sum(each.charge.cents for each in everything(runtime, LedgerEntry, listing))
    return cents
