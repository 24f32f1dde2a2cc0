"""The usage ledger, as pages with a total or as CSV."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import islice

from duetime.core.errors import Invalid, TooLarge
from duetime.core.models.reports import Usage, UsageEntry, UsageQuery
from duetime.core.records.ledger import LedgerEntry
from duetime.core.records.schedules import work_of
from duetime.core.times import END_OF_TIME, to_datetime, to_iso, to_ms
from duetime.service import totals
from duetime.service.access import Caller, needs
from duetime.service.paging import Source, everything, page

MAX_CSV_ROWS = 50_000
_MAX_CSV_BYTES = 5 * 1024 * 1024
# Where the list separator is a semicolon, a spreadsheet starts new cells inside this file's.
_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@＝＋－＠])""")  # noqa: RUF001


@needs("viewer", even_if_deleted=True)
def get_usage(caller: Caller, query: UsageQuery) -> Usage | str:
    """The ledger's entries, oldest first, with the total of the whole range. Also as CSV."""
    start = to_ms(query.start) if query.start else 0
    end = to_ms(query.to) if query.to else END_OF_TIME + 1
    if end < start:
        raise Invalid(f"to: {to_iso(end)} is before `from`; swap them", field="to")
    names = [LedgerEntry.listing_of(caller.tenant, running) for running in (False, True)]
    listing = totals.between(names, start, end)
    if query.format == "csv":
        return _whole_csv(map(_view, everything(caller.runtime, LedgerEntry, listing)))
    found = page(caller.runtime, LedgerEntry, Source(listing), query, lambda _, entry: _view(entry))
    cents = totals.total(caller.runtime, caller.tenant, start, end)
    return Usage(items=found.items, next_cursor=found.next_cursor, total_cents=cents)


def _view(entry: LedgerEntry) -> UsageEntry:
    return UsageEntry(
        job_id=entry.id.partition(".")[0],
        schedule_id=entry.schedule_id,
        work_id=work_of(entry.schedule_id),
        history_id=entry.history_id,
        billing_mode=entry.charge.mode,
        amount_cents=entry.charge.cents,
        billed_at=to_datetime(entry.billed_at),
    )


def _whole_csv(entries: Iterable[UsageEntry]) -> str:
    """A file that stopped short would understate a bill, so one too large is refused."""
    rows = list(islice(entries, MAX_CSV_ROWS + 1))
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(field.alias for field in UsageEntry.model_fields.values())
    writer.writerows(map(_inert, row.model_dump(mode="json").values()) for row in rows)
    if len(rows) > MAX_CSV_ROWS or len(out.getvalue().encode()) > _MAX_CSV_BYTES:
        raise TooLarge(
            f"the range is over the CSV limit of {MAX_CSV_ROWS:,} entries or 5 MB; "
            "narrow it with `from` and `to`"
        )
    return out.getvalue()


def _inert(cell: object) -> object:
    """A leading quote keeps a spreadsheet from reading text as a formula."""
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell
