"""The two envelopes: the one map from results and errors to HTTP."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import to_json

from duetime.core.errors import DuetimeError
from duetime.core.models.text import Text

log = logging.getLogger("duetime")
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Response(NamedTuple):
    status_code: int
    content_type: str
    body: str
    headers: Mapping[str, str]
    # The values of Set-Cookie headers.
    cookies: Sequence[str] | None = None


def success(result: BaseModel | Text | str | dict[str, object]) -> Response:
    """A use case answers with a model, other text, a CSV file's text, or a JSON document.

    A model with a property `http_headers` adds those headers to the reply.
    """
    if isinstance(result, BaseModel):
        body = f'{{"success":true,"data":{result.model_dump_json()}}}'
        extra = getattr(result, "http_headers", {})
        return Response(200, "application/json", body, _HEADERS | extra)
    if isinstance(result, Text):
        return Response(200, result.content_type, result.body, _HEADERS)
    if isinstance(result, str):
        attachment = {"Content-Disposition": 'attachment; filename="usage.csv"'}
        return Response(200, "text/csv; charset=utf-8", result, _HEADERS | attachment)
    return Response(200, "application/json", to_json(result).decode(), _HEADERS)


def failure(error: Exception) -> Response:
    if not isinstance(error, DuetimeError):
        log.error("a request failed", exc_info=error)
        error = DuetimeError("Duetime met an unexpected error; its log has the cause")
    elif error.status == 503:
        log.warning("a request was refused: %s", error.message)
    details = {"code": error.code, "message": error.message.encode(errors="replace").decode()}
    if error.field:
        details["field"] = error.field
    extra = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(error.status, {})
    body = to_json({"success": False, "error": details}).decode()
    return Response(error.status, "application/json", body, _HEADERS | extra)


def for_gateway(response: Response) -> dict[str, Any]:
    """The reply as API Gateway takes it from a function."""
    return {
        "statusCode": response.status_code,
        "headers": {**response.headers, "Content-Type": response.content_type},
        "cookies": list(response.cookies or ()),
        "body": response.body,
        "isBase64Encoded": False,
    }
