"""Splitting any number of jobs into batches that are within the API's limits."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import from_json

from duetime.client import wire
from duetime.client.keywords import NewJob
from duetime.core.errors import DuetimeError
from duetime.core.limits import MAX_BATCH
from duetime.core.models.base import parse
from duetime.core.models.jobs import JobRequest
from duetime.core.payloads import encode_payload

# Well under the request limit: on its way to a Lambda, escaping can double a body.
_MAX_BYTES = 2 * 1024 * 1024


def split(jobs: Iterable[NewJob]) -> Iterator[list[Any]]:
    batch: list[Any] = []
    size = 0
    for index, job in enumerate(jobs):
        entry, length = _checked(index, job)
        if len(batch) == MAX_BATCH or size + length > _MAX_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += length
    if batch:
        yield batch


def _checked(index: int, job: NewJob) -> tuple[Any, int]:
    """Runs the server's checks, so that a bad entry is found before any batch is stored."""
    try:
        entry = from_json(text := wire.encode(wire.fields(JobRequest, job)))
        encode_payload(parse(JobRequest, entry).payload)
    except DuetimeError as error:
        field = f"jobs[{index}].{error.field or 'payload'}"
        raise _at_field(error, field) from None
    return entry, len(text)


def renumbered(error: DuetimeError, stored: int) -> DuetimeError:
    """Gives a later batch's error its index in the whole list, and says how many are stored."""
    index, _, rest = (error.field or "").removeprefix("jobs[").partition("]")
    if index.isdecimal():
        error = _at_field(error, f"jobs[{stored + int(index)}]{rest}")
    message = f"{error.message} (the first {stored:,} jobs are stored)"
    return type(error)(message, field=error.field, code=error.code)


def _at_field(error: DuetimeError, field: str) -> DuetimeError:
    message = error.message.removeprefix(f"{error.field}: ")
    return type(error)(f"{field}: {message}", field=field, code=error.code)
