"""Retrying, cancelling or erasing all the jobs that a filter matches.

One request does a bounded part. The page keeps the progress in its form, which the script sends
again until the jobs are counted, and once that count is confirmed, until they are changed.
"""

from dataclasses import replace
from typing import Literal

from duetime.console.context import Page, Redirect, RequestContext, Result
from duetime.console.forms import Form
from duetime.console.pages.job_list import filters_in
from duetime.core.ids import random_id
from duetime.core.models.base import Query, parse
from duetime.core.models.jobs import BulkRequest
from duetime.service.usecases import bulk, details


class _Progress(Query):
    stage: Literal["counting", "changing"] = "counting"
    cursor: str = ""
    # Makes it safe to send the first request twice.
    run_id: str
    total: int = 0
    seen: int = 0
    changed: int = 0
    refusal: str = ""


def start(request: RequestContext) -> Result:
    if not request.query:
        return Redirect("/jobs")  # A page of its progress was reloaded.
    return _step(request, request.query, _Progress(run_id=random_id()))


def carry_on(request: RequestContext) -> Page:
    request.caller.require("editor", "changing jobs")
    names = (field.alias or name for name, field in _Progress.model_fields.items())
    return _step(request, request.form, parse(_Progress, request.form.filled(*names)))


def _step(request: RequestContext, form: Form, progress: _Progress) -> Page:
    filters, counting = filters_in(form), progress.stage == "counting"
    fields = {"filter": filters, "dryRun": counting, "cursor": progress.cursor or None}
    body = parse(BulkRequest, form.filled("operation") | fields)
    part = bulk.change_jobs(replace(request.caller, idempotency_key=progress.run_id), body)
    update: dict[str, object] = {"cursor": part.next_cursor or ""}
    if counting:
        update["total"] = progress.total + part.eligible
        update["stage"] = "counting" if part.next_cursor else "changing"
    else:
        update["seen"] = progress.seen + part.eligible
        update["changed"] = progress.changed + part.changed
        update["refusal"] = progress.refusal or part.refusal or ""
    return Page(
        "bulk.html",
        operation=body.operation,
        filters=filters,
        wanted=body.filter,
        progress=progress.model_copy(update=update),
        state=progress.stage if part.next_cursor else "counted" if counting else "done",
        pricing=details.pricing(request.caller),
    )
