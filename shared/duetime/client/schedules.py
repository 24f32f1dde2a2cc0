"""`client.schedules`"""

from typing import Any, Unpack

from duetime.client import wire
from duetime.client.connection import Resource
from duetime.client.keywords import (
    Moment,
    PreviewOptions,
    ScheduleChanges,
    ScheduleFilters,
    ScheduleOptions,
)
from duetime.client.listing import Listing
from duetime.core.models.base import Deleted, Page
from duetime.core.models.jobs import Ticket
from duetime.core.models.schedules import (
    Backfill,
    BackfillRequest,
    ScheduleQuery,
    ScheduleRequest,
    ScheduleView,
)
from duetime.core.models.timing import Preview, PreviewRequest


class Schedules(Resource):
    """With `if_match`, the `etag` of an earlier reply, a change raises Changed if that is stale."""

    def put(
        self,
        schedule_id: str,
        action: str,
        payload: Any = {},  # noqa: B006
        *,
        if_match: str | None = None,
        **options: Unpack[ScheduleOptions],
    ) -> ScheduleView:
        """Create a schedule, or replace its settings. Give one timing, such as `cron`."""
        body = wire.fields(ScheduleRequest, {"action": action, "payload": payload, **options})
        return self._api.matching(if_match).put(ScheduleView, _path(schedule_id), body)

    def update(
        self, schedule_id: str, *, if_match: str | None = None, **changes: Unpack[ScheduleChanges]
    ) -> ScheduleView:
        """Change only what is given. None resets an option, and a new timing replaces the old."""
        body = wire.changes(ScheduleRequest, changes)
        return self._api.matching(if_match).patch(ScheduleView, _path(schedule_id), body)

    def get(self, schedule_id: str) -> ScheduleView:
        return self._api.get(ScheduleView, _path(schedule_id))

    def pause(self, schedule_id: str) -> ScheduleView:
        return self._api.post(ScheduleView, f"{_path(schedule_id)}/pause", repeatable=True)

    def resume(self, schedule_id: str) -> ScheduleView:
        return self._api.post(ScheduleView, f"{_path(schedule_id)}/resume", repeatable=True)

    def run(self, schedule_id: str, *, idempotency_key: str | None = None) -> Ticket:
        """One job now. The next occurrence stays where it is."""
        return self._api.post_once(Ticket, f"{_path(schedule_id)}/run", None, idempotency_key)

    def backfill(
        self, schedule_id: str, start: Moment, to: Moment, *, idempotency_key: str | None = None
    ) -> Backfill:
        """A job for each occurrence of a past period."""
        path = f"{_path(schedule_id)}/backfill"
        period = wire.fields(BackfillRequest, {"start": start, "to": to})
        return self._api.post_once(Backfill, path, period, idempotency_key)

    def delete(self, schedule_id: str, *, if_match: str | None = None) -> Deleted:
        return self._api.matching(if_match).delete(Deleted, _path(schedule_id))

    def preview(self, **timing: Unpack[PreviewOptions]) -> Preview:
        """The times at which a schedule with this timing would fire."""
        body = wire.fields(PreviewRequest, timing)
        return self._api.post(Preview, "/preview", body, repeatable=True)

    def list(self, **filters: Unpack[ScheduleFilters]) -> Listing[ScheduleView]:
        query = wire.fields(ScheduleQuery, filters)
        return Listing(self._api, Page[ScheduleView], "/schedules", query)


def _path(schedule_id: str) -> str:
    return f"/schedules/{wire.path_part(schedule_id, 'schedule id')}"
