"""What passes between the console and a browser: the cookie, and proof of where a form is from."""

import hmac
from dataclasses import dataclass
from http.cookies import SimpleCookie
from urllib.parse import urlsplit

from duetime.api.requests import Event
from duetime.core.errors import Forbidden
from duetime.core.limits import SECOND
from duetime.service.usecases.sessions import SESSION_LIFE


@dataclass(frozen=True)
class Browser:
    event: Event
    public_url: str

    @property
    def root(self) -> str:
        """The console's path as the browser sees it. A proxy may serve it under a prefix."""
        return f"{urlsplit(self.public_url).path}/console"

    @property
    def token(self) -> str:
        sent = (cookie.strip().partition("=") for cookie in self.event.get("cookies") or ())
        return next((value for name, _, value in sent if name == self._cookie_name), "")

    def cookie(self, token: str) -> str:
        """The Set-Cookie value that stores the token. A blank token clears the cookie."""
        scheme = self._header("origin") or self._header("x-forwarded-proto")
        if not scheme and self._header("host") in ("", urlsplit(self.public_url).netloc):
            scheme = self.public_url
        cookie = SimpleCookie({self._cookie_name: token})[self._cookie_name]
        cookie["path"] = self.root
        cookie["secure"] = scheme.startswith("https")
        cookie["httponly"] = True
        cookie["max-age"] = SESSION_LIFE // SECOND if token else 0
        # Not Strict, so that a link to a job from a chat or a mail opens it.
        cookie["samesite"] = "Lax"
        return cookie.OutputString()

    def form_token(self, tenant: str) -> str:
        """Bound to the tenant, so that a page left open can't act in one switched to since."""
        return hmac.digest(self.token.encode(errors="replace"), tenant.encode(), "sha256").hex()

    def require_same_origin(self) -> None:
        """SameSite isn't enough: to it, every port of a host is the same site."""
        if site := self._header("sec-fetch-site"):
            ours = site in ("same-origin", "none")
        else:
            origin = self._header("origin")
            hosts = (self._header("host"), urlsplit(self.public_url).netloc)
            ours = not origin or (origin.partition("://")[2] or origin) in hosts
        if not ours:
            raise Forbidden("this form was sent from another site, so nothing was done")

    def require_form_token(self, given: str, tenant: str) -> None:
        expected = self.form_token(tenant).encode()
        if not hmac.compare_digest(given.encode(errors="replace"), expected):
            raise Forbidden(
                "this form is from another sign-in or tenant, so nothing was done; "
                "reload its page and try again"
            )

    @property
    def _cookie_name(self) -> str:
        # Cookies ignore ports, and two servers on one host must not sign each other out.
        port = self._header("host").rpartition(":")[2]
        return f"duetime_session_{port}" if port.isascii() and port.isdigit() else "duetime_session"

    def _header(self, name: str) -> str:
        return str(self.event["headers"].get(name, "")).strip().lower()
