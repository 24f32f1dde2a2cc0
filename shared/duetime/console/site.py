"""From a request to a page: find the route, check who is asking, and show a refusal in place."""

import logging

from duetime.api import requests
from duetime.api.app import Api
from duetime.api.replies import Response
from duetime.console import rendering, routes
from duetime.console.browser import Browser
from duetime.console.forms import Form
from duetime.console.pages import signing
from duetime.console.routes import Route
from duetime.console.visit import Answer, Page, Redirect, Visit
from duetime.core.errors import DuetimeError, TooLarge
from duetime.core.limits import MAX_REQUEST_BYTES
from duetime.service.access import Caller
from duetime.service.usecases.sessions import Sessions

log = logging.getLogger("duetime")


def answer(api: Api, event: requests.Event) -> Response:
    runtime = api.runtime
    path = event["rawPath"].removeprefix("/console").rstrip("/")
    if asset := rendering.asset(path):
        return asset
    browser = Browser(event, runtime.settings.public_url or "")
    sessions = Sessions(runtime, api.operator_key())
    visit = Visit(browser, sessions, Caller(runtime), requests.method_of(event), path)
    try:
        return rendering.respond(visit, _visit(visit))
    except DuetimeError as error:
        visit.error = error
    except Exception:
        log.exception("a console page failed")
        visit.error = DuetimeError("Duetime met an unexpected error; its log has the cause")
    return rendering.respond(visit, Page("error.html"))


def _visit(visit: Visit) -> Answer:
    browser = visit.browser
    if browser.event["rawPath"] == "/":
        return Redirect("")
    visit.caller = visit.sessions.caller(browser.token) or visit.caller
    visit.query = Form.parse(browser.event.get("rawQueryString", ""))
    public = visit.path == "/login"
    if not public and visit.caller.role == "anyone":
        return signing.ask(visit)
    route, parts = routes.find(visit.method, visit.path)
    if visit.method == "POST":
        browser.require_same_origin()
        visit.form = _form(browser.event, public)
        if not public:
            browser.require_form_token(visit.form["csrf"], visit.caller.tenant)
    return _follow(visit, route, requests.checked_path(parts))


def _follow(visit: Visit, route: Route, parts: dict[str, str]) -> Answer:
    try:
        return route.view(visit, **parts)
    except DuetimeError as error:
        if not route.refused:
            raise
        visit.error = error
        return route.refused(visit, **parts)


def _form(event: requests.Event, public: bool) -> Form:
    body = requests.body_of(event)
    if len(body) > MAX_REQUEST_BYTES:
        raise requests.too_large()
    if public and len(body) > requests.SMALL_BODY_BYTES:
        raise TooLarge("the form is too large for a sign-in; enter only the key")
    return Form.parse(body.decode(errors="replace"))
