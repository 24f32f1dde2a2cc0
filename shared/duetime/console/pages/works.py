"""Works: the list, one work, and the form for its content."""

import re

from duetime.console import forms
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.model_forms import Codec, Data, ModelForm
from duetime.console.pages import work_schedules
from duetime.console.pages.choices import new_id, saving
from duetime.console.pages.jobs import action_named
from duetime.console.pages.schedules import history
from duetime.console.search import searched
from duetime.core.models.works import WorkRequest, WorkView
from duetime.core.records.schedules import Work
from duetime.service.usecases import details, works

# A source repository may be any JSON, but is mostly a name, which nobody would think to quote.
_is_plain = re.compile(r'[^\s{\["](.*\S)?').fullmatch
_NAME_OR_JSON = Codec(
    "area",
    lambda text: text if _is_plain(text) else forms.json(text),
    lambda value: value if isinstance(value, str) and _is_plain(value) else forms.as_json(value),
)
_FORM = ModelForm(WorkRequest, {"sourceRepository": _NAME_OR_JSON})


def index(request: RequestContext) -> Page:
    found = searched(request, works.list_works, lambda work: f"{work.work_id} {work.name or ''}")
    return Page("works.html", found=found)


def show(request: RequestContext, work_id: str) -> Page:
    work, schedule_id = works.get_work(request.caller, work_id), Work.schedule_id_of(work_id)
    return Page(
        "work.html",
        work=work,
        history=history(request, schedule_id),
        action=action_named(request, work.action),
        retrying_job=details.retrying_job(request.caller, schedule_id),
        **work_schedules.variables(request, work_id),
    )


def form(request: RequestContext, work_id: str | None = None) -> Page:
    request.caller.require("editor", "changing a work")
    work = works.get_work(request.caller, work_id) if work_id else None
    return Page(
        "work_form.html",
        work_id=work_id,
        etag=work and work.etag,
        fields=_FORM.fields,
        values=_FORM.values(_settings(work) if work else {}),
        actions=details.action_names(request.caller, with_shared=True),
    )


def save(request: RequestContext, work_id: str | None = None) -> Redirect:
    stored = _settings(works.get_work(request.caller, work_id)) if work_id else {}
    id = work_id or new_id(request)
    with saving(request, is_new=not work_id) as caller:
        works.put_work(caller, id, _FORM.parse(request.form, stored))
    return Redirect(f"/works/{id}", "saved")


def delete(request: RequestContext, work_id: str) -> Redirect:
    works.delete_work(request.caller, work_id)
    return Redirect("/works", "deleted")


def _settings(work: WorkView) -> Data:
    return work.model_dump(include=set(WorkRequest.model_fields), exclude_none=True)
