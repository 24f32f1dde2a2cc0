"""Turns a view's result into an HTTP response."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from duetime.api import replies
from duetime.api.replies import Response
from duetime.console import filters
from duetime.console.context import Csv, Page, RequestContext, Result
from duetime.console.forms import Form, as_json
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

# Jinja2 escapes every value, and the policy above allows no inline code.
_templates = Environment(
    loader=PackageLoader("duetime.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals["asset_version"] = derived_id(_ASSETS)
_templates.filters |= {"json": as_json, **filters.FILTERS}


def asset(path: str) -> Response | None:
    """Pages ask for an asset by a hash of its content, so a browser may keep it for good."""
    if path not in _ASSETS:
        return None
    kind, text = _ASSETS[path]
    kept = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(200, f"{kind}; charset=utf-8", text, _HEADERS | kept)


def respond(request: RequestContext, result: Result) -> Response:
    if isinstance(result, Page):
        status = request.error.status if request.error else 200
        return Response(status, "text/html; charset=utf-8", _html(request, result), dict(_HEADERS))
    if isinstance(result, Csv):
        return replies.success(result.text)
    headers = _HEADERS | {"Location": request.url(result.path, done=result.done)}
    cookies: list[Any] = [result.cookie] if result.cookie else []
    return Response(303, "text/plain", "", headers, cookies)


def _html(request: RequestContext, page: Page) -> str:
    caller = request.caller
    return _templates.get_template(page.template).render(
        page.context,
        request=request,
        url=request.url,
        can=caller.can,
        now=caller.runtime.clock.now(),
        csrf=request.browser.form_token(caller.tenant),
        error=request.error,
        # What was typed wins over what is stored.
        form=Form(page.context.get("values", {}) | request.form),
    )
