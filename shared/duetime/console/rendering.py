"""From an answer to HTTP. Jinja2 escapes every value, and the policy allows no inline code."""

from importlib.resources import files

from aws_lambda_powertools.event_handler import Response
from jinja2 import Environment, PackageLoader, StrictUndefined

from duetime.api import replies
from duetime.console import wording
from duetime.console.forms import Form, as_json
from duetime.console.visit import Answer, Csv, Page, Visit
from duetime.core.ids import derived_id

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# The one stylesheet is these files, in this order.
_STYLES = ("base", "frame", "cards", "lists", "charts", "controls", "forms", "narrow")


def _static(name: str) -> str:
    return (files("duetime.console") / "static" / name).read_text("utf-8")


_ASSETS = {
    "/static/console.css": ("text/css", "\n".join(_static(f"styles/{s}.css") for s in _STYLES)),
    "/static/console.js": ("text/javascript", _static("console.js")),
    "/static/icon.svg": ("image/svg+xml", _static("icon.svg")),
}

_templates = Environment(
    loader=PackageLoader("duetime.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals["edition"] = derived_id(_ASSETS)
_templates.filters |= {"json": as_json, **wording.FILTERS}


def asset(path: str) -> Response[str] | None:
    """Pages ask for an asset by its edition, so a browser may keep it for good."""
    if path not in _ASSETS:
        return None
    kind, text = _ASSETS[path]
    kept = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(200, f"{kind}; charset=utf-8", text, _HEADERS | kept)


def respond(visit: Visit, answer: Answer) -> Response[str]:
    if isinstance(answer, Page):
        status = visit.error.status if visit.error else 200
        return Response(status, "text/html; charset=utf-8", _html(visit, answer), dict(_HEADERS))
    if isinstance(answer, Csv):
        return replies.success(answer.text)
    headers = _HEADERS | {"Location": visit.url(answer.path, done=answer.done)}
    return Response(303, "text/plain", "", headers, [answer.cookie] if answer.cookie else None)


def _html(visit: Visit, page: Page) -> str:
    caller = visit.caller
    return _templates.get_template(page.template).render(
        page.context,
        visit=visit,
        url=visit.url,
        can=caller.can,
        now=caller.runtime.clock.now(),
        csrf=visit.browser.form_token(caller.tenant),
        error=visit.error,
        # What was typed wins over what is stored.
        form=Form(page.context.get("values", {}) | visit.form),
    )
