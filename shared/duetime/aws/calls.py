"""Calling AWS: clients with short time-outs, and many calls at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import uniform
from typing import TypeVar

from botocore.client import BaseClient
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from duetime.core.errors import Unavailable
from duetime.core.limits import MINUTE
from duetime.service.ports import Clock
from duetime.targets.aws_clients import load_certificates_once

T = TypeVar("T")
U = TypeVar("U")
Client = TypeVar("Client", bound=BaseClient)

_AT_ONCE = 64
_TRIES = 6
# Lambda drops idle connections without a word, and a call on one waits out its whole time-out.
# Some of a pool's can be idle while its client is busy, so they are all replaced this often.
_CONNECTION_LIFE = MINUTE

# Three tries of a call that hangs fit well inside an API request's 30 s.
CONFIG = Config(
    connect_timeout=1,
    read_timeout=3,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=2 * _AT_ONCE,
)
# A wake-up is a hint, and not worth holding a request up for.
IMPATIENT = CONFIG.merge(
    Config(read_timeout=2, retries={"mode": "standard", "total_max_attempts": 2})
)
FAILURES = (BotoCoreError, ClientError)

_pool = ThreadPoolExecutor(_AT_ONCE)


def manage_connections(client: Client, clock: Clock) -> Client:
    """The client parses the CA bundle once, and never uses a connection that was long idle."""
    load_certificates_once(client)
    renewed_at = clock.now()

    def renew_connections(**_: object) -> None:
        nonlocal renewed_at
        if abs(clock.now() - renewed_at) > _CONNECTION_LIFE:
            renewed_at = clock.now()
            client.close()  # Only its idle connections. It can still be used.

    client.meta.events.register("before-call", renew_connections)
    return client


def in_parallel(call: Callable[[T], U], arguments: Sequence[T]) -> list[U]:
    """The calls share one pool, so none of them may use this function itself."""
    return list((_pool.map if len(arguments) > 1 else map)(call, arguments))


def chunks(items: Iterable[T], size: int) -> list[list[T]]:
    whole = list(items)
    return [whole[start : start + size] for start in range(0, len(whole), size)]


def tries(clock: Clock) -> Iterator[None]:
    """For the retries that the SDK doesn't make: it yields for each try, after a growing pause."""
    yield
    for failed in range(1, _TRIES):
        clock.sleep(uniform(0, 10 * 2**failed))
        yield


def code_of(error: Exception) -> str:
    """An error's own text can quote the request, so only its code is ever told."""
    return (
        error.response["Error"]["Code"] if isinstance(error, ClientError) else type(error).__name__
    )


def unavailable(cause: str) -> Unavailable:
    return Unavailable(f"the store is unavailable ({cause}); try again")


@contextmanager
def reaching_store() -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        raise unavailable(code_of(error)) from None
