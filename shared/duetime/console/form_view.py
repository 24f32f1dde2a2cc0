"""A form as a template sees it: each field's text, the error, and which fields have been shown."""

from markupsafe import Markup

from duetime.console.forms import Form
from duetime.console.labels import explain, label
from duetime.core.calendar.zones import zone_names
from duetime.core.errors import DuetimeError


class FormView:
    def __init__(self, values: Form, error: DuetimeError | None) -> None:
        self._values = values
        self._error = error
        self.shown: set[str] = set()

    def __getitem__(self, name: str) -> str:
        return self._values[name]

    def show(self, name: str) -> str:
        """Notes that the page has a control for this field, and gives its name back."""
        self.shown.add(name)
        return name

    def has_error(self, *names: str) -> bool:
        """Whether the error is about one of these fields, or about a part of one."""
        field = (self._error and self._error.field) or ""
        return any(field == name or field.startswith((f"{name}.", f"{name}[")) for name in names)

    def message(self, error: DuetimeError) -> Markup:
        """The error without its field's name. Its times are in the zone that the form's are."""
        zone = zone_names().get(self._values["timezone"].lower())
        return explain(error.message.removeprefix(f"{error.field}: "), zone)

    def summary(self, error: DuetimeError) -> Markup:
        """For the top of the page. It only points to an error that is shown beside its field."""
        if name := next(filter(self.has_error, self.shown), None):
            link = Markup('Nothing was done. See <a href="#{}-note">{}</a> below.')
            return link.format(name, label(name))
        if error.field and error.message.startswith(f"{error.field}: "):
            return Markup("{}: {}").format(label(error.field), self.message(error))
        return self.message(error)
