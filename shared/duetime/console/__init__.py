"""The web console: pages rendered on the server, over the same use cases as the API."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from duetime.api.app import Api
from duetime.api.replies import Response
from duetime.api.requests import SMALL_BODY_BYTES, Event
from duetime.console.browser import Browser
from duetime.core.limits import MAX_REQUEST_BYTES
from duetime.service.usecases.sessions import Sessions


@dataclass(frozen=True)
class _Console:
    api: Api

    def serves(self, method: str, path: str) -> bool:
        return method in ("GET", "POST") and (path == "/" or f"{path}/".startswith("/console/"))

    def body_limit(self, event: Event) -> int:
        runtime = self.api.runtime
        token = Browser(event, runtime.settings.public_url or "").token
        signed_in = Sessions(runtime, self.api.operator_key()).caller(token)
        return MAX_REQUEST_BYTES if signed_in else SMALL_BODY_BYTES

    def answer(self, event: Event) -> Response:
        # Imported here, so that a process that serves no page never loads Jinja2.
        from duetime.console.site import answer

        return answer(self.api, event)


def mount(api: Api) -> None:
    """Serves the console at /console, and sends a browser there from the root."""
    api.site = _Console(api)


def sign_in_link(api: Api, url: str) -> str:
    """A link that signs the operator in, once. `url` is where the server listens."""
    public = api.runtime.settings.public_url or url
    # Pages link to each other under the public URL's path, which only the proxy serves.
    base = public if urlsplit(public).path else url
    return f"{base}/console/login?token={Sessions(api.runtime, api.operator_key()).invite()}"
