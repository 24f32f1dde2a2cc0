"""Signing in, by key or by link, and signing out."""

import re
from urllib.parse import quote, urlencode

from duetime.console.context import Page, Redirect, RequestContext, Result
from duetime.core.errors import Unauthorized

# It is put after the console's root, so it can't lead to another site.
_is_page = re.compile(r"/[\w./:%?&=+-]{0,2000}", re.ASCII).fullmatch


def redirect_to_login(request: RequestContext) -> Redirect:
    """Sends a signed-out user to the form, remembering the page that they wanted."""
    if request.path in ("", "/logout"):
        return Redirect("/login")
    wanted = quote(request.path, errors="replace")
    if request.query:
        wanted += f"?{urlencode(request.query, errors='replace')}"
    return Redirect(f"/login?{urlencode({'next': wanted})}")


def follow_link(request: RequestContext) -> Result:
    if not (token := request.query["token"]):
        return form(request)
    try:
        return _start_session(request, request.sessions.redeem(token))
    except Unauthorized:
        # A second click on the link, in the browser that the first one signed in.
        if request.caller.role == "operator":
            return Redirect("")
        raise


def form(request: RequestContext) -> Page:
    return Page("login.html", values={"next": request.query["next"]})


def sign_in(request: RequestContext) -> Redirect:
    key = re.sub(r"(?i)^bearer\s+", "", request.form.required("key"))
    return _start_session(request, request.sessions.open(key))


def sign_out(request: RequestContext) -> Redirect:
    request.sessions.close(request.browser.token)
    return Redirect("/login", cookie=request.browser.cookie(""))


def _start_session(request: RequestContext, token: str) -> Redirect:
    request.sessions.close(request.browser.token)
    wanted = request.form["next"]
    return Redirect(wanted if _is_page(wanted) else "", cookie=request.browser.cookie(token))
