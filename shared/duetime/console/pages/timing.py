"""What the timing part of a form shows: its choices, and the preview of what has been typed."""

from duetime.console import day_picker, timing_form
from duetime.console.context import Page, RequestContext
from duetime.console.forms import Form
from duetime.console.model_forms import Data
from duetime.console.month_view import MAX_RUNS_A_DAY, month_view
from duetime.console.months import Month
from duetime.console.pages.choices import zones_by_region
from duetime.core.calendar.never_fires import refuse_if_never_fires
from duetime.core.calendar.public_holidays import calendar_names
from duetime.core.errors import Invalid
from duetime.core.models.schedules import ScheduleView
from duetime.service.usecases import previews


def variables(request: RequestContext, values: Form, schedule: ScheduleView | None) -> Data:
    """For parts/timing.html. `schedule` is the one that is being edited, if any."""
    form = Form(values | request.form)
    return {"picker": day_picker, "zones": zones_by_region()} | preview(request, form, schedule)


def preview(request: RequestContext, form: Form, schedule: ScheduleView | None) -> Data:
    """For parts/preview.html."""
    try:
        timing = timing_form.timing_of(form, schedule.spec if schedule else {})
        asked = form.read("month", Month.parse) if form["month"] else None
        found = previews.detailed_preview(
            request.caller, timing, schedule.schedule_id if schedule else None
        )
        if not found.times:
            refuse_if_never_fires(timing, found.anchor, request.now)
            return {"preview": found}
    except Invalid as error:
        return {"preview": None, "timing_error": error}
    first = Month.of(timing.clock.wall(found.times[0]))
    runs_made = schedule.run_count if schedule else 0
    return {
        "preview": found,
        "first_month": first,
        "month_view": month_view(timing, found, max(asked or first, first), runs_made),
        "max_runs_a_day": MAX_RUNS_A_DAY,
    }


def holiday_calendars(_: RequestContext) -> Page:
    """The script asks for these only when they are wanted, as they are slow to load."""
    return Page("parts/holidays.html", calendars=calendar_names())
