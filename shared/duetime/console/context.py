"""The request that a view is given, and the results that it may return."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from duetime.console.browser import Browser
from duetime.console.forms import Form
from duetime.core.errors import DuetimeError
from duetime.core.models.base import M, parse
from duetime.service.access import Caller
from duetime.service.usecases.sessions import Sessions

PAGE_SIZE = 50


@dataclass
class RequestContext:
    browser: Browser
    sessions: Sessions
    caller: Caller
    method: str
    # Below the console's root: blank for the overview.
    path: str
    query: Form = field(default_factory=Form)
    form: Form = field(default_factory=Form)
    # Why the form was refused, when its page is being shown again.
    error: DuetimeError | None = None

    @property
    def now(self) -> int:
        return self.caller.runtime.clock.now()

    @property
    def schedules_enabled(self) -> bool:
        return self.caller.runtime.settings.schedules_enabled

    def url(self, path: str = "", /, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{self.browser.root}{path}{'?' if given else ''}{given}"

    def page_query(self, model: type[M], *filters: str, **fixed: object) -> M:
        """The query for one page of a list, with these filters taken from the address."""
        return parse(model, {"limit": PAGE_SIZE, **self.query.filled("cursor", *filters), **fixed})


class Page:
    def __init__(self, template: str, /, **variables: Any) -> None:
        self.template = template
        self.variables = variables


@dataclass(frozen=True)
class Redirect:
    path: str
    # A word for what was done. The next page has the sentence, so no address can put text there.
    done: str | None = None
    cookie: str | None = None


@dataclass(frozen=True)
class Csv:
    text: str
    filename: str


Result = Page | Redirect | Csv
