"""The usage ledger, a month at a time. Months are UTC's, whose totals need no entry read."""

from duetime.console.context import Csv, Page, RequestContext
from duetime.console.months import Month
from duetime.core.models.reports import Usage, UsageQuery
from duetime.core.records.jobs import Job
from duetime.core.times import to_datetime
from duetime.service.usecases import details
from duetime.service.usecases.usage import get_usage


def show(request: RequestContext) -> Page:
    caller, month = request.caller, month_of(request)
    usage = get_usage(caller, request.page_query(UsageQuery, **month.bounds))
    assert isinstance(usage, Usage)
    return Page(
        "usage.html",
        usage=usage,
        month=month,
        pricing=details.pricing(caller),
        titles=details.schedule_titles(caller, (each.schedule_id for each in usage.items)),
        stored_jobs=details.stored(caller, Job, (each.job_id for each in usage.items)),
    )


def download(request: RequestContext) -> Csv:
    month = month_of(request)
    query = request.page_query(UsageQuery, **month.bounds, format="csv")
    return Csv(str(get_usage(request.caller, query)), f"usage-{request.caller.tenant}-{month}.csv")


def month_of(request: RequestContext) -> Month:
    """The month that the address names, or else this one."""
    if request.query["month"]:
        return request.query.read("month", Month.parse)
    return Month.of(to_datetime(request.now))
