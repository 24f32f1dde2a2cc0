"""From a request to a page: find the route, check who is asking, and show a refusal in place."""

import logging
from dataclasses import replace

from duetime.api import requests
from duetime.api.app import Api
from duetime.api.replies import Response
from duetime.console import rendering, routes
from duetime.console.browser import Browser
from duetime.console.context import Page, Redirect, RequestContext, Result
from duetime.console.forms import Form
from duetime.console.pages import login
from duetime.console.routes import Route
from duetime.core.errors import Changed, DuetimeError, NotFound, TooLarge
from duetime.core.limits import MAX_REQUEST_BYTES
from duetime.service.access import Caller
from duetime.service.usecases.sessions import Sessions

log = logging.getLogger("duetime")
_DELETED = "it was deleted elsewhere after you opened the page, so nothing was done"


def answer(api: Api, event: requests.Event) -> Response:
    runtime = api.runtime
    path = event["rawPath"].removeprefix("/console").rstrip("/")
    if asset := rendering.asset(path):
        return asset
    browser = Browser(event, runtime.settings.public_url or "")
    sessions = Sessions(runtime, api.operator_key())
    request = RequestContext(browser, sessions, Caller(runtime), requests.method_of(event), path)
    try:
        return rendering.respond(request, _dispatch(request))
    except NotFound as error:
        request.error = Changed(_DELETED) if request.caller.if_match else error
    except DuetimeError as error:
        request.error = error
    except Exception:
        log.exception("a console page failed")
        request.error = DuetimeError("Duetime met an unexpected error; its log has the cause")
    return rendering.respond(request, Page("error.html"))


def _dispatch(request: RequestContext) -> Result:
    browser = request.browser
    if browser.event["rawPath"] == "/":
        return Redirect("")
    request.caller = request.sessions.caller(browser.token) or request.caller
    request.query = Form.parse(browser.event.get("rawQueryString", ""))
    public = request.path == "/login"
    if not public and request.caller.role == "anyone":
        return login.redirect_to_login(request)
    route, parts = routes.find(request.method, request.path)
    if request.method == "POST":
        browser.require_same_origin()
        request.form = _form(browser.event, public)
        # Signing out must work from a tab that was opened under an earlier session or tenant.
        if not public and request.path != "/logout":
            browser.require_form_token(request.form["csrf"], request.caller.tenant)
        request.caller = replace(request.caller, if_match=request.form["etag"] or None)
    return _call_view(request, route, requests.checked_path(parts))


def _call_view(request: RequestContext, route: Route, parts: dict[str, str]) -> Result:
    try:
        return route.view(request, **parts)
    except DuetimeError as error:
        if not route.on_error:
            raise
        request.error = error
        return route.on_error(request, **parts)


def _form(event: requests.Event, public: bool) -> Form:
    body = requests.body_of(event)
    if len(body) > MAX_REQUEST_BYTES:
        raise requests.too_large()
    if public and len(body) > requests.SMALL_BODY_BYTES:
        raise TooLarge("the form is too large for a sign-in; enter only the key")
    return Form.parse(body.decode(errors="replace"))
