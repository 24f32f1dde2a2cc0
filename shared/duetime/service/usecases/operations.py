"""Watching and nudging an installation: notifications, a dispatch pass, metrics and health."""

from duetime.core.errors import NotFound, Unavailable
from duetime.core.models.base import Page, PageQuery
from duetime.core.models.reports import DispatchCounts, DispatchRequest, Health, NotificationView
from duetime.core.models.text import Text
from duetime.core.records.base import Index
from duetime.core.records.reports import Notification
from duetime.service.access import Caller, needs
from duetime.service.engine.dispatch import open_lanes, passes
from duetime.service.engine.notifications import notification_view
from duetime.service.paging import Source, page
from duetime.service.ports import Listing


@needs("viewer")
def list_notifications(caller: Caller, query: PageQuery) -> Page[NotificationView]:
    """List notifications, newest first."""
    source = Source(Listing(Index.BY_OWNER, [Notification.listing(caller.tenant)], descending=True))
    return page(caller.runtime, Notification, source, query, lambda _, n: notification_view(n))


@needs("operator")
def dispatch(caller: Caller, body: DispatchRequest) -> DispatchCounts:
    """Run one dispatch pass, which claims at most `limit` records."""
    runtime, counts = caller.runtime, DispatchCounts()
    limit = body.limit or runtime.settings.max_batch
    for lane in open_lanes(runtime):
        if counts.claimed < limit:
            counts = sum(passes(runtime, lane, most=limit - counts.claimed), counts)
    return counts


@needs("operator")
def get_metrics(caller: Caller) -> Text:
    """Prometheus text, from `duetime serve`."""
    if not caller.runtime.metrics:
        raise NotFound(
            "only duetime serve has /metrics; on AWS, the metrics are in CloudWatch, "
            "in the namespace Duetime and on the stack's dashboard"
        )
    return caller.runtime.metrics()


@needs("anyone")
def health(caller: Caller) -> Health:
    """Succeeds while a dispatcher is alive."""
    if not caller.runtime.wakeups.dispatching():
        raise Unavailable("the dispatcher has stopped; see its log", code="DISPATCHER_SILENT")
    return Health()
