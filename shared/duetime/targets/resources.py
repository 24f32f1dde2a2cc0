"""The file descriptors and threads that deliveries use, and what happens when they run out.

Duetime's own shortage says nothing about a target, so such a delivery is "unsent": its job waits,
and spends no attempt.
"""

import asyncio
import errno
import logging
import os
import resource
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from time import monotonic
from typing import NamedTuple, TypeVar

from duetime.core.rules.attempts import Outcome
from duetime.service.delivery import Delivery

log = logging.getLogger("duetime")
T = TypeVar("T")

# The most that macOS grants.
_WANTED_DESCRIPTORS = 10_240
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
_SECONDS_BETWEEN_WARNINGS = 10


class Shortage(Exception):
    """Its text names what Duetime is short of."""


class Shares(NamedTuple):
    """How many descriptors each use may take. The last eighth is left for files and the store."""

    deliveries: int
    inbound: int
    idle: int


def descriptor_shares() -> Shares:
    return _shares_of(resource.getrlimit(resource.RLIMIT_NOFILE)[0])


@cache
def _shares_of(limit: int) -> Shares:
    if limit == resource.RLIM_INFINITY:
        limit = _WANTED_DESCRIPTORS
    return Shares(limit // 2, limit // 4, limit // 8)


def raise_descriptor_limit() -> None:
    """The usual soft limits, 256 and 1,024, are far below what the system allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = _WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else hard
    if 0 <= soft < (wanted := min(_WANTED_DESCRIPTORS, allowed)):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def raise_if_shortage(error: BaseException) -> None:
    """Libraries wrap the system's error, so this looks through the errors that led to this one."""
    for cause in _chain(error):
        if isinstance(cause, OSError) and cause.errno in _SHORTAGES:
            raise Shortage(f"system resources ({os.strerror(cause.errno or 0)})")


def drop_tracebacks(error: BaseException) -> None:
    """A library's errors sit in reference cycles, and their tracebacks would keep the payload."""
    for cause in _chain(error):
        cause.__traceback__ = None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def in_thread(function: Callable[[], T]) -> Awaitable[T]:
    """Each call has a daemon thread, so one that hangs blocks neither the others nor the exit."""
    result = Future[T]()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(function())
        except Exception as error:
            result.set_exception(error)

    try:
        threading.Thread(target=run, daemon=True).start()
    except RuntimeError:
        raise Shortage("threads") from None
    return asyncio.wrap_future(result)


class _Deliveries:
    """The process's deliveries that each hold a socket, whatever the type of their target."""

    def __init__(self) -> None:
        self._under_way = 0
        self._quiet_until = 0.0

    async def send(
        self, sender: Callable[[Delivery], Awaitable[Outcome]], delivery: Delivery
    ) -> Outcome:
        if self._under_way >= descriptor_shares().deliveries:
            return self.unsent(Shortage("file descriptors"))
        self._under_way += 1
        try:
            return await sender(delivery)
        except Shortage as shortage:
            return self.unsent(shortage)
        finally:
            self._under_way -= 1

    def unsent(self, shortage: Shortage) -> Outcome:
        if (now := monotonic()) >= self._quiet_until:
            self._quiet_until = now + _SECONDS_BETWEEN_WARNINGS
            log.warning("jobs are waiting, as Duetime is short of %s; check ulimit -a", shortage)
        return Outcome(f"not sent, as Duetime was short of {shortage}", kind="unsent")


deliveries = _Deliveries()
