"""`client.works`"""

from collections.abc import Collection
from typing import Unpack

from duetime.client import wire
from duetime.client.connection import Resource
from duetime.client.keywords import WorkOptions, WorkScheduleOptions
from duetime.client.listing import Listing
from duetime.core.models.base import Deleted, Page
from duetime.core.models.jobs import Ticket
from duetime.core.models.works import WorkRequest, WorkScheduleRequest, WorkScheduleView, WorkView


class Works(Resource):
    def put(
        self,
        work_id: str,
        action: str,
        *,
        if_match: str | None = None,
        **options: Unpack[WorkOptions],
    ) -> WorkView:
        body = wire.fields(WorkRequest, {"action": action, **options})
        return self._api.matching(if_match).put(WorkView, _path(work_id), body)

    def get(self, work_id: str) -> WorkView:
        return self._api.get(WorkView, _path(work_id))

    def delete(self, work_id: str, *, if_match: str | None = None) -> Deleted:
        return self._api.matching(if_match).delete(Deleted, _path(work_id))

    def put_schedule(
        self,
        work_id: str,
        *,
        unset: Collection[str] = (),
        if_match: str | None = None,
        **options: Unpack[WorkScheduleOptions],
    ) -> WorkScheduleView:
        """Set, pause or resume the work's schedule.

        An option that is left out or None keeps its value. Those named in `unset` are reset.
        """
        known = WorkScheduleRequest.model_fields
        defaults = {name: known[name].default if name in known else None for name in unset}
        body = wire.changes(WorkScheduleRequest, defaults) | wire.fields(
            WorkScheduleRequest, options
        )
        return self._api.matching(if_match).put(
            WorkScheduleView, f"{_path(work_id)}/schedule", body
        )

    def get_schedule(self, work_id: str) -> WorkScheduleView:
        return self._api.get(WorkScheduleView, f"{_path(work_id)}/schedule")

    def cancel_schedule(self, work_id: str, *, if_match: str | None = None) -> WorkScheduleView:
        return self._api.matching(if_match).delete(WorkScheduleView, f"{_path(work_id)}/schedule")

    def run(self, work_id: str, *, idempotency_key: str | None = None) -> Ticket:
        return self._api.post_once(Ticket, f"{_path(work_id)}/schedule/run", None, idempotency_key)

    def list(self) -> Listing[WorkView]:
        return Listing(self._api, Page[WorkView], "/works")


def _path(work_id: str) -> str:
    return f"/works/{wire.path_part(work_id, 'work id')}"
