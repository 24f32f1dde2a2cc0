"""Every page and form, by its path below /console."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from duetime.api.router import Router
from duetime.console.context import Redirect, Result
from duetime.console.pages import (
    accounts,
    actions,
    bulk,
    job_form,
    job_list,
    jobs,
    login,
    overview,
    schedule_form,
    schedules,
    tenants,
    timing,
    usage,
    work_schedules,
    works,
)
from duetime.core.errors import NotFound

View = Callable[..., Result]


class Route(NamedTuple):
    method: str
    path: str
    view: View
    # The page that shows a refusal, with what was typed.
    on_error: View | None = None


# Forms for new things live under /new, since `new` is also a valid id.
ROUTES = (
    Route("GET", "", overview.show),
    Route("GET", "/login", login.follow_link, login.form),
    Route("POST", "/login", login.sign_in, login.form),
    Route("POST", "/logout", login.sign_out),
    Route("GET", "/schedules", schedules.index),
    Route("GET", "/new/schedule", schedule_form.form),
    Route("POST", "/new/schedule", schedule_form.save, schedule_form.form),
    Route("GET", "/holidays", timing.holiday_calendars),
    Route("POST", "/preview", schedule_form.preview),
    Route("GET", "/schedules/<schedule_id>", schedules.show),
    Route("GET", "/schedules/<schedule_id>/edit", schedule_form.form),
    Route("POST", "/schedules/<schedule_id>/edit", schedule_form.save, schedule_form.form),
    Route("POST", "/schedules/<schedule_id>/preview", schedule_form.preview),
    Route("POST", "/schedules/<schedule_id>/pause", schedules.pause, schedules.show),
    Route("POST", "/schedules/<schedule_id>/resume", schedules.resume, schedules.show),
    Route("POST", "/schedules/<schedule_id>/run", schedules.run, schedules.show),
    Route("POST", "/schedules/<schedule_id>/delete", schedules.delete, schedules.show),
    Route("GET", "/schedules/<schedule_id>/backfill", schedules.backfill_form),
    Route("POST", "/schedules/<schedule_id>/backfill", schedules.backfill, schedules.backfill_form),
    Route("GET", "/jobs", job_list.index, job_list.index),
    Route("GET", "/find", job_list.find, job_list.index),
    Route("GET", "/bulk", bulk.start),
    Route("POST", "/bulk", bulk.carry_on),
    Route("GET", "/new/job", job_form.form),
    Route("POST", "/new/job", job_form.create, job_form.form),
    Route("GET", "/jobs/<job_id>", jobs.show),
    Route("GET", "/jobs/<job_id>/edit", job_form.edit_form),
    Route("POST", "/jobs/<job_id>/edit", job_form.save, job_form.edit_form),
    Route("POST", "/jobs/<job_id>/run", jobs.run_now, jobs.show),
    Route("POST", "/jobs/<job_id>/erase", jobs.erase, jobs.show),
    Route("POST", "/jobs/<job_id>/cancel", jobs.cancel, jobs.show),
    Route("POST", "/jobs/<job_id>/retry", jobs.retry, jobs.show),
    Route("POST", "/jobs/<job_id>/abort", jobs.abort, jobs.show),
    Route("GET", "/actions", actions.index),
    Route("GET", "/new/action", actions.form),
    Route("POST", "/new/action", actions.save, actions.form),
    Route("GET", "/actions/<service>/<action>", actions.show),
    Route("GET", "/actions/<service>/<action>/edit", actions.form),
    Route("POST", "/actions/<service>/<action>/edit", actions.save, actions.form),
    Route("POST", "/actions/<service>/<action>/test", actions.send_test, actions.show),
    Route("POST", "/actions/<service>/<action>/rotate", actions.rotate_secret, actions.show),
    Route("POST", "/actions/<service>/<action>/pause", actions.pause, actions.show),
    Route("POST", "/actions/<service>/<action>/resume", actions.resume, actions.show),
    Route("POST", "/actions/<service>/<action>/delete", actions.delete, actions.show),
    Route("GET", "/works", works.index),
    Route("GET", "/new/work", works.form),
    Route("POST", "/new/work", works.save, works.form),
    Route("GET", "/works/<work_id>", works.show),
    Route("GET", "/works/<work_id>/edit", works.form),
    Route("POST", "/works/<work_id>/edit", works.save, works.form),
    Route("POST", "/works/<work_id>/schedule", work_schedules.save_cadence, works.show),
    Route("GET", "/works/<work_id>/calendar", work_schedules.calendar_form),
    Route(
        "POST",
        "/works/<work_id>/calendar",
        work_schedules.save_calendar,
        work_schedules.calendar_form,
    ),
    Route("POST", "/works/<work_id>/pause", work_schedules.pause, works.show),
    Route("POST", "/works/<work_id>/resume", work_schedules.resume, works.show),
    Route("POST", "/works/<work_id>/run", work_schedules.run, works.show),
    Route("POST", "/works/<work_id>/cancel", work_schedules.cancel, works.show),
    Route("POST", "/works/<work_id>/delete", works.delete, works.show),
    Route("GET", "/usage", usage.show),
    Route("GET", "/usage.csv", usage.download),
    Route("GET", "/notifications", accounts.notifications),
    Route("GET", "/keys", accounts.list_keys),
    Route("POST", "/keys", accounts.create_key, accounts.list_keys),
    Route("POST", "/keys/revoke", accounts.revoke_key, accounts.list_keys),
    Route("GET", "/tenants", tenants.index),
    Route("POST", "/tenants", tenants.create, tenants.index),
    Route("POST", "/tenants/switch", tenants.switch, tenants.index),
    Route("GET", "/tenants/<tenant_id>", tenants.show),
    Route("POST", "/tenants/<tenant_id>/plan", tenants.change_plan, tenants.show),
    Route("POST", "/tenants/<tenant_id>/delete", tenants.delete, tenants.show),
)

_router = Router(ROUTES)


def find(method: str, path: str) -> tuple[Route, dict[str, str]]:
    if found := _router.find(method, path):
        return found
    if method == "GET" and _router.find("POST", path):
        # A button's refusal is shown at the button's own address. Reloading leads to its page.
        return Route(method, path, lambda _: Redirect(quote(path.rpartition("/")[0], "/:"))), {}
    raise NotFound("there is no such page; check the address")
