"""The two transports: HTTP, and calling the API's routes in this process.

Each imports what it needs when it is made, so that neither pays for the other's start-up.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from duetime.core.errors import Invalid, Unavailable
from duetime.core.models.targets import checked_url


class Call(NamedTuple):
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: bytes


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Transport(Protocol):
    def send(self, call: Call) -> Answer: ...

    def close(self) -> None: ...


class Unreachable(Unavailable):
    """No connection was made, so nothing was done."""

    code = "UNREACHABLE"


class NoAnswer(Unavailable):
    """The request may or may not have been carried out."""

    code = "NO_ANSWER"


def base_url(url: str) -> str:
    try:
        parts = urlsplit(checked_url(url))
    except ValueError:
        parts = None
    if not parts or "@" in parts.netloc or parts.query or parts.fragment:
        raise Invalid(
            "Duetime's URL must look like http://127.0.0.1:5314 or https://duetime.example.com, "
            "with no credentials or query"
        )
    return parts.geturl().rstrip("/")


class Http:
    def __init__(self, url: str, timeout: float) -> None:
        import urllib3

        self._url = base_url(url)
        # With no retries urllib3 follows no redirect, so the key goes to this host alone.
        self._pool = urllib3.PoolManager(retries=False, timeout=timeout, maxsize=16)

    def send(self, call: Call) -> Answer:
        from urllib3.exceptions import ConnectTimeoutError, HTTPError

        url = f"{self._url}{call.path}?{call.query}".removesuffix("?")
        try:
            reply = self._pool.request(
                call.method, url, body=call.body or None, headers=call.headers, redirect=False
            )
        except ConnectTimeoutError as error:  # Also a refusal, or an unknown host name.
            raise Unreachable(
                f"could not connect to {self._url} ({error.__cause__}); "
                "check the URL, and that Duetime is up"
            ) from None
        except HTTPError as error:
            raise NoAnswer(f"{self._url} gave no answer: {error}") from None
        return Answer(reply.status, reply.headers, reply.data)

    def close(self) -> None:
        self._pool.clear()


class InProcess:
    def __init__(
        self, api: Callable[[dict[str, Any]], dict[str, Any]], close: Callable[[], None]
    ) -> None:
        self._api = api
        self.close = close

    def send(self, call: Call) -> Answer:
        from duetime.api.requests import body_of, to_event

        reply = self._api(to_event(*call))
        return Answer(reply["statusCode"], reply["headers"], body_of(reply))


def open_folder(path: Path) -> tuple[Transport, str]:
    """A transport to a folder's store, and an operator key for it."""
    from duetime.local.direct import DirectApi
    from duetime.local.folder import Folder

    api = DirectApi(Folder(path))
    return InProcess(api, api.store.close), api.key
