"""The two envelopes: the one map from results and errors to HTTP."""

import logging

from aws_lambda_powertools.event_handler import Response
from pydantic import BaseModel
from pydantic_core import to_json

from duetime.core.errors import DuetimeError

log = logging.getLogger("duetime")
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def success(result: BaseModel | str | dict[str, object]) -> Response[str]:
    """A use case answers with a model, the text of a CSV file, or a JSON document of its own."""
    if isinstance(result, dict):
        return Response(200, "application/json", to_json(result).decode(), dict(_HEADERS))
    if isinstance(result, str):
        attachment = {"Content-Disposition": 'attachment; filename="usage.csv"'}
        return Response(200, "text/csv; charset=utf-8", result, _HEADERS | attachment)
    body = f'{{"success":true,"data":{result.model_dump_json()}}}'
    return Response(200, "application/json", body, _HEADERS)


def failure(error: Exception) -> Response[str]:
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
