"""The web console: pages rendered on the server, over the same use cases as the API."""

from urllib.parse import urlsplit

from aws_lambda_powertools.event_handler import Response

from duetime.api.app import Api
from duetime.service.usecases.sessions import Sessions


def mount(api: Api) -> None:
    """Serves the console at /console, and sends a browser there from the root."""

    def endpoint() -> Response[str]:
        # Imported here, so that a process that serves no page never loads Jinja2.
        from duetime.console.site import answer

        return answer(api)

    api.resolver.route("/|/console(?s:/.*)?", ["GET", "POST"])(endpoint)


def sign_in_link(api: Api, url: str) -> str:
    """A link that signs the operator in, once. `url` is where the server listens."""
    public = api.runtime.settings.public_url or url
    # Pages link to each other under the public URL's path, which only the proxy serves.
    base = public if urlsplit(public).path else url
    return f"{base}/console/login?token={Sessions(api.runtime, api.operator_key()).invite()}"
