"""The OpenAPI document, made from the route table and the use cases' own signatures."""

import inspect
import re
from collections.abc import Sequence
from functools import cache
from types import UnionType
from typing import Any, Literal, get_args

from pydantic import BaseModel
from pydantic.alias_generators import to_camel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from duetime.api.route import Route
from duetime.core.models.base import NAME, Reply
from duetime.core.models.edits import MergePatch, Versioned
from duetime.core.models.jobs import Ticket, Tickets
from duetime.core.models.schedules import Backfill
from duetime.core.models.text import Text

Json = dict[str, Any]

_ERRORS = {
    400: "Not accepted: INVALID_REQUEST, INVALID_JSON, UNKNOWN_ACTION, ADDRESS_NOT_ALLOWED, "
    "TARGET_NOT_GRANTED, SCHEDULES_DISABLED, SCHEDULE_NOT_ACTIVE, WORK_NOT_READY, "
    "PLAN_LIMIT_EXCEEDED, CADENCE_NOT_ALLOWED or UNKNOWN_PROVIDER.",
    401: "The key or token is missing, unknown or revoked: UNAUTHORIZED.",
    403: "The key's role is not enough: FORBIDDEN.",
    404: "There is no such record or tenant: NOT_FOUND.",
    408: "The body did not arrive in time: REQUEST_TIMEOUT.",
    409: "Not in this state: CONFLICT, IDEMPOTENCY_CONFLICT, ACTION_IN_USE or ATTEMPT_OVER.",
    412: "The record is not the one that If-Match names: CHANGED.",
    413: "The request, a payload or the reply is over its limit: TOO_LARGE.",
    500: "A fault in Duetime, whose log has the cause: INTERNAL_ERROR.",
    503: "Not possible just now: UNAVAILABLE, CONTENDED, UNREADABLE or DISPATCHER_SILENT.",
}
_BEARERS = {
    "apiKey": "The operator's key, or one made by POST /keys.",
    "callbackToken": "The duetime-callback-token of a delivery.",
}


class Error(Reply):
    code: str
    message: str
    field: str | None = None


class Failure(Reply):
    success: Literal[False]
    error: Error


@cache
def document(routes: Sequence[Route]) -> Json:
    wanted: list[tuple[type[BaseModel], JsonSchemaMode]] = [(Failure, "serialization")]
    wanted += [(route.body, "validation") for route in routes if route.body]
    wanted += [(model, "serialization") for route in routes if (model := _reply_model(route))]
    refs, schemas = models_json_schema(wanted, ref_template="#/components/schemas/{model}")
    for body in (route.body for route in routes):
        if body and issubclass(body, MergePatch):
            known = schemas["$defs"]
            known[body.__name__] = _as_patch(refs[body.of, "validation"], known)
    paths: dict[str, Json] = {}
    for route in routes:
        path = re.sub(r"<(\w+)>", lambda found: f"{{{to_camel(found[1])}}}", route.path)
        paths.setdefault(path, {})[route.method.lower()] = _operation(route, refs)
    failure = _json(refs[Failure, "serialization"])
    return {
        "openapi": "3.1.0",
        "info": {"title": "Duetime", "version": "1"},
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "responses": {
                f"Error{status}": {"description": text, "content": failure}
                for status, text in _ERRORS.items()
            },
            "securitySchemes": {
                name: {"type": "http", "scheme": "bearer", "description": text}
                for name, text in _BEARERS.items()
            },
        },
    }


def _operation(route: Route, refs: dict[Any, Json]) -> Json:
    keyed, reported = route.role != "anyone", route.path.startswith("/callbacks/")
    statuses = set(_ERRORS if keyed or reported else (400, 408, 413, 500, 503))
    statuses -= set() if _is_conditional(route) else {412}
    operation: Json = {
        "operationId": to_camel(route.usecase.__name__),
        "summary": (inspect.getdoc(route.usecase) or "").partition("\n")[0],
        "description": f"Needs the {route.role} role." if keyed else "Needs no API key.",
        "tags": [route.path.split("/")[1]],
        "security": [{"apiKey" if keyed else "callbackToken": []}] if keyed or reported else [],
        "parameters": _parameters(route),
        "responses": {
            "200": {"description": "Success.", "content": _success(route, refs)},
            **{str(n): {"$ref": f"#/components/responses/Error{n}"} for n in sorted(statuses)},
        },
    }
    if issubclass(_reply_model(route) or Reply, Versioned):
        operation["responses"]["200"]["headers"] = {"ETag": {"schema": {"type": "string"}}}
    if route.body:
        required = any(field.is_required() for field in route.body.model_fields.values())
        content = _json(refs[route.body, "validation"])
        operation["requestBody"] = {"required": required, "content": content}
    return operation


def _parameters(route: Route) -> list[Json]:
    found = [
        _parameter(to_camel(name), "path", _name("(work:)?" if name == "schedule_id" else ""))
        for name in re.findall(r"<(\w+)>", route.path)
    ]
    if route.query:
        properties = route.query.model_json_schema()["properties"]
        properties["cursor"] = {"type": "string", "pattern": "^[A-Za-z0-9_-]{0,1000}$"}
        found += [_parameter(name, "query", _not_null(each)) for name, each in properties.items()]
    if route.role != "anyone":
        found.append(_parameter("Duetime-Tenant", "header", _name()))
    if _reply_model(route) in (Ticket, Tickets, Backfill):  # The routes that make jobs.
        found.append(_parameter("Idempotency-Key", "header", {"type": "string", "maxLength": 256}))
        found.append(_parameter("traceparent", "header", {"type": "string"}))
    if _is_conditional(route):
        found.append(_parameter("If-Match", "header", {"type": "string"}))
    return found


def _is_conditional(route: Route) -> bool:
    """Whether it honours If-Match."""
    return route.method != "GET" and route.path.startswith(("/actions/", "/schedules/", "/works/"))


def _as_patch(schema: Json, known: Json) -> Json:
    """A request's schema as a merge patch has it: at any depth, a field may be absent or null."""

    def nullable(field: Json) -> Json:
        return {"anyOf": [_as_patch(field, known), {"type": "null"}]}

    if "$ref" in schema:
        return _as_patch(known[schema["$ref"].rpartition("/")[2]], known)
    dropped = ("required", "default", "discriminator", "oneOf", "title")
    patch = {name: value for name, value in schema.items() if name not in dropped}
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        patch["anyOf"] = [_as_patch(choice, known) for choice in choices]
    if fields := schema.get("properties"):
        patch["properties"] = {name: nullable(field) for name, field in fields.items()}
    if isinstance(values := schema.get("additionalProperties"), dict):
        patch["additionalProperties"] = nullable(values)
    return patch


def _parameter(name: str, place: str, schema: Json) -> Json:
    return {"name": name, "in": place, "required": place == "path", "schema": schema}


def _name(prefix: str = "") -> Json:
    return {"type": "string", "pattern": f"^{prefix}{NAME}$"}


def _not_null(schema: Json) -> Json:
    """A query has no way to spell null: the parameter is left out instead."""
    choices = [each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"]
    return choices[0] if len(choices) == 1 else {"anyOf": choices}


def _success(route: Route, refs: dict[Any, Json]) -> Json:
    if Text in _kinds(route):
        return {"text/plain": {"schema": {"type": "string"}}}
    if not (model := _reply_model(route)):
        return _json({"type": "object"})
    envelope = {"success": {"const": True}, "data": refs[model, "serialization"]}
    content = _json({"type": "object", "properties": envelope, "required": list(envelope)})
    return content | ({"text/csv": {"schema": {"type": "string"}}} if str in _kinds(route) else {})


def _reply_model(route: Route) -> type[BaseModel] | None:
    models = (k for k in _kinds(route) if isinstance(k, type) and issubclass(k, BaseModel))
    return next(models, None)


def _kinds(route: Route) -> tuple[Any, ...]:
    returned = route.usecase.__annotations__["return"]
    return get_args(returned) if isinstance(returned, UnionType) else (returned,)


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
