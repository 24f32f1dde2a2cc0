"""The part of a form that says when to run, which schedules and works share."""

from collections.abc import Iterator
from contextlib import contextmanager

from duetime.console import day_picker, forms
from duetime.console.forms import Form
from duetime.console.model_forms import Codec, Data, ModelForm
from duetime.core.calendar.timing import PATTERN_FIELDS, Timing
from duetime.core.errors import DuetimeError
from duetime.core.models.base import M, parse
from duetime.core.models.timing import TimingRequest

# The kind of timing that is chosen with the day picker, and stored as a cron or a rule.
_DAYS = "days"
# The choice under `onClosedDay` that means having no business days at all.
_RUN_ANYWAY = "run"
_DEFAULTS = {
    "kind": _DAYS,
    "timezone": "UTC",
    "every": "15m",
    "times": "09:00",
    "weeks": "1",
    "dayOfMonth": "1",
    "onClosedDay": _RUN_ANYWAY,
}
_WORKING_WEEK = {f"days.{day}": "True" for day in list(day_picker.WEEKDAYS)[:5]}

CODECS = {
    "cron": Codec("area", lambda text: forms.lines(text) if "\n" in text else text, forms.as_lines),
    "businessDays.holidays": Codec("text", write=lambda codes: forms.as_lines(codes, ", ")),
    "businessDays.closed": Codec("area", lambda text: text.replace("\n", ","), forms.as_lines),
    "businessDays.weekend": Codec(
        "text", lambda text: [] if text == "none" else text, lambda days: ",".join(days) or "none"
    ),
}
_FORM = ModelForm(TimingRequest, CODECS)


def values(stored: Data) -> Form:
    """A timing as it would be typed. It opens in the day picker if that can express it."""
    typed = _FORM.values(stored)
    if "businessDays" in stored:
        typed.setdefault("onClosedDay", "skip")
    field = next((name for name in PATTERN_FIELDS if name in stored), _DAYS)
    if picked := day_picker.from_timing(field, typed[field]):
        return Form(_DEFAULTS | typed | picked)
    return Form(_DEFAULTS | _WORKING_WEEK | typed | {"kind": field})


def read(model_form: ModelForm[M], form: Form, stored: Data) -> Data:
    """The settings with the form's changes. Of the kinds of timing, only the chosen one counts."""
    kind = form["kind"]
    chosen = {kind: form.required(kind)} if kind in PATTERN_FIELDS else day_picker.to_timing(form)
    data = model_form.read(Form(form | dict.fromkeys(PATTERN_FIELDS, "") | chosen), stored)
    if form["onClosedDay"] == _RUN_ANYWAY:
        return {name: data[name] for name in data if name not in ("businessDays", "onClosedDay")}
    return {"businessDays": {}} | data if form["onClosedDay"] else data


def timing_of(form: Form, stored: Data) -> Timing:
    """The timing alone, whatever is wrong with the rest of the form."""
    names = {name.partition(".")[0] for name in _FORM.fields}
    timing = {name: value for name, value in stored.items() if name in names}
    return parse(TimingRequest, read(_FORM, form, timing)).stored()


@contextmanager
def errors_at_picker(form: Form) -> Iterator[None]:
    """Moves an error about a cron or a rule that the day picker wrote to the picker's field."""
    try:
        yield
    except DuetimeError as error:
        if form["kind"] not in PATTERN_FIELDS and error.field in ("cron", "rrule"):
            error.message, error.field = error.message.removeprefix(f"{error.field}: "), "times"
        raise
