"""Turns a view's result into an HTTP response."""

import operator
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from duetime.api.replies import Response
from duetime.console import filters, labels, paging
from duetime.console.context import Csv, Page, RequestContext, Result
from duetime.console.form_view import FormView
from duetime.console.forms import Form, as_json, as_lines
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
# The one stylesheet and the one script are these files, in this order.
_STYLES = ("base", "frame", "cards", "lists", "charts", "controls", "forms", "timing", "narrow")
_SCRIPTS = ("base", "times", "refresh", "controls", "forms", "drafts", "lists", "bulk")


def _static(*names: str) -> str:
    folder = files("duetime.console") / "static"
    return "\n".join((folder / name).read_text("utf-8") for name in names)


_ASSETS = {
    "/static/console.css": ("text/css", _static(*(f"styles/{s}.css" for s in _STYLES))),
    "/static/console.js": ("text/javascript", _static(*(f"scripts/{s}.js" for s in _SCRIPTS))),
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
_templates.tests["has"] = operator.contains
_templates.globals |= {
    "asset_version": derived_id(_ASSETS),
    "page_links": paging.page_links,
    "is_filtered": paging.is_filtered,
    "is_start": paging.is_start,
    "filters_of": paging.filters_of,
}
_templates.filters |= filters.FILTERS | {
    "json": as_json,
    "lines": as_lines,
    "label": labels.label,
    "explain": labels.explain,
    "with_local_times": labels.with_local_times,
}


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
        attachment = {"Content-Disposition": f'attachment; filename="{result.filename}"'}
        return Response(200, "text/csv; charset=utf-8", result.text, _HEADERS | attachment)
    headers = _HEADERS | {"Location": request.url(result.path, done=result.done)}
    return Response(303, "text/plain", "", headers, [result.cookie] if result.cookie else [])


def _html(request: RequestContext, page: Page) -> str:
    caller = request.caller
    return _templates.get_template(page.template).render(
        page.variables,
        request=request,
        url=request.url,
        can=caller.can,
        now=request.now,
        csrf=request.browser.form_token(caller.tenant),
        error=request.error,
        # What was typed wins over what is stored.
        form=FormView(Form(page.variables.get("values", {}) | request.form), request.error),
    )
