"""An app behind a URL: from a request to a verified delivery, and from its result to a response.

Each action has its own path, `…/service/action`. The status tells Duetime whether to retry: what
is wrong with the app's own set-up gets 503, so that no job is lost while it is put right.
"""

import logging
from collections.abc import Mapping
from typing import NamedTuple

from pydantic_core import to_json

from duetime.app.action import AnyAction
from duetime.app.secrets import Secrets
from duetime.app.threads import in_thread
from duetime.client import Delivery
from duetime.core.errors import DuetimeError, NonRetryable, Unauthorized
from duetime.core.limits import MAX_PAYLOAD_BYTES

log = logging.getLogger("duetime")

# A server reads no more of a body than this, which is enough to know that it is too large.
MAX_READ = MAX_PAYLOAD_BYTES + 1


class Request(NamedTuple):
    method: str
    path: str
    # Their names are in lower case.
    headers: Mapping[str, str]
    body: bytes


class Response(NamedTuple):
    status: int
    body: bytes

    @property
    def headers(self) -> list[tuple[str, str]]:
        usual = [("content-type", "application/json"), ("content-length", str(len(self.body)))]
        return [*usual, ("allow", "POST")] if self.status == 405 else usual


class Endpoint:
    def __init__(self, actions: Mapping[str, AnyAction], secrets: Secrets) -> None:
        self._actions, self._secrets = actions, secrets

    def respond(self, request: Request) -> Response:
        if isinstance(delivery := self._verify(request), Response):
            return delivery
        try:
            return _success(self._actions[_action_of(request)].run(delivery))
        except (Exception, SystemExit) as error:
            return _failure(delivery, error)

    async def respond_async(self, request: Request) -> Response:
        if isinstance(delivery := await in_thread(self._verify, request), Response):
            return delivery
        try:
            return _success(await self._actions[_action_of(request)].run_async(delivery))
        except (Exception, SystemExit) as error:
            return _failure(delivery, error)

    def _verify(self, request: Request) -> Delivery | Response:
        """The delivery, or the response that refuses it."""
        if request.method != "POST":
            return _error(405, "deliveries are sent with POST")
        if "webhook-signature" not in request.headers:
            return _error(401, "this is not a genuine delivery: it has no signature")
        if len(request.body) >= MAX_READ:
            return _error(413, "the body is larger than any payload")
        if (action := _action_of(request)) not in self._actions:
            return _error(503, "the URL must end in the service/action of one of the app's actions")
        try:
            delivery = self._secrets.verify(action, request.body, request.headers)
        except Unauthorized as forgery:
            return _error(401, forgery.message)
        except DuetimeError as error:
            log.error("the app has no signing secret for %s: %s", action, error.message)
            return _error(503, "the app has no signing secret for this action; its log says why")
        return delivery.model_copy(update={"action": action})


def _action_of(request: Request) -> str:
    return "/".join(request.path.rstrip("/").split("/")[-2:])


def _success(result: object) -> Response:
    return Response(200, b"" if result is None else to_json(result, serialize_unknown=True))


def _failure(delivery: Delivery, error: BaseException) -> Response:
    log.error("the handler of %s raised", delivery.job_id, exc_info=error)
    status = 422 if isinstance(error, NonRetryable) else 500
    return _error(status, f"{type(error).__name__}: {error}")


def _error(status: int, message: str) -> Response:
    return Response(status, to_json({"error": message.encode(errors="replace").decode()}))
