"""Signing in, by key or by link, and signing out."""

import re
from urllib.parse import quote, urlencode

from duetime.console.visit import Answer, Page, Redirect, Visit
from duetime.core.errors import Unauthorized

# It is put after the console's root, so it can't lead to another site.
_is_page = re.compile(r"/[\w./:%?&=+-]{0,2000}", re.ASCII).fullmatch


def ask(visit: Visit) -> Redirect:
    """Sends a stranger to the form, remembering the page that they wanted."""
    if visit.method != "GET" or not visit.path:
        return Redirect("/login")
    wanted = quote(visit.path, errors="replace")
    if visit.query:
        wanted += f"?{urlencode(visit.query, errors='replace')}"
    return Redirect(f"/login?{urlencode({'next': wanted})}")


def arrive(visit: Visit) -> Answer:
    if not (token := visit.query["token"]):
        return form(visit)
    try:
        return _enter(visit, visit.sessions.redeem(token))
    except Unauthorized:
        # A second click on the link, in the browser that the first one signed in.
        if visit.caller.role == "operator":
            return Redirect("")
        raise


def form(visit: Visit) -> Page:
    return Page("login.html", values={"next": visit.query["next"]})


def sign_in(visit: Visit) -> Redirect:
    key = re.sub(r"(?i)^bearer\s+", "", visit.form.required("key"))
    return _enter(visit, visit.sessions.open(key))


def sign_out(visit: Visit) -> Redirect:
    visit.sessions.close(visit.browser.token)
    return Redirect("/login", cookie=visit.browser.cookie(""))


def _enter(visit: Visit, token: str) -> Redirect:
    visit.sessions.close(visit.browser.token)
    wanted = visit.form["next"]
    return Redirect(wanted if _is_page(wanted) else "", cookie=visit.browser.cookie(token))
