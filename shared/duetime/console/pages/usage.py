"""The usage ledger, a month at a time. Months are UTC's, whose totals need no entry read."""

import re
from datetime import UTC, datetime, timedelta

from duetime.console.context import Csv, Page, RequestContext
from duetime.core.errors import Invalid, shown
from duetime.core.models.reports import UsageQuery
from duetime.core.times import to_datetime
from duetime.service.usecases.usage import get_usage


def show(request: RequestContext) -> Page:
    start, end = _month(request)
    usage = get_usage(request.caller, request.listed(UsageQuery, **{"from": start, "to": end}))
    return Page("usage.html", usage=usage, start=start, end=end, before=start - timedelta(days=1))


def download(request: RequestContext) -> Csv:
    start, end = _month(request)
    query = request.listed(UsageQuery, **{"from": start, "to": end, "format": "csv"})
    return Csv(str(get_usage(request.caller, query)))


def _month(request: RequestContext) -> tuple[datetime, datetime]:
    month = request.query["month"] or f"{to_datetime(request.caller.runtime.clock.now()):%Y-%m}"
    if not re.fullmatch(r"2[01]\d\d-(0[1-9]|1[0-2])", month, re.ASCII):
        raise Invalid(f"month: {shown(month)} is not a month; write it like 2027-03", field="month")
    start = datetime.strptime(month, "%Y-%m").replace(tzinfo=UTC)
    return start, (start + timedelta(days=31)).replace(day=1)
