"""Each action's signing secret: given to the app, or read through its client and kept a while."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from duetime.client import Client, Delivery
from duetime.core.errors import Forbidden, Unauthorized, Unavailable

_KEPT_SECONDS = 60
# A delivery that was signed just before a rotation may arrive just after the new secret was read.
_REPLACED_SECRET_SECONDS = 10


class _Reading(NamedTuple):
    secret: str
    began_at: float
    replaced: str = ""
    replaced_at: float = -math.inf

    def secrets(self) -> list[str]:
        recent = time.monotonic() - self.replaced_at < _REPLACED_SECRET_SECONDS
        return [self.secret, self.replaced] if recent else [self.secret]


class Secrets:
    def __init__(
        self, given: Mapping[str, str | Sequence[str]], client: Callable[[], Client]
    ) -> None:
        if not isinstance(given, Mapping):
            raise TypeError('each action has its own secret; write secrets={"mail/send": ...}')
        self._given, self._client = given, client
        self._readings: dict[str, _Reading] = {}
        self._one_read_at_a_time = threading.Lock()

    def verify(self, action: str, body: bytes, headers: Mapping[str, str]) -> Delivery:
        """Raises Unauthorized for a forgery, and another DuetimeError if there is no secret."""
        if action in self._given:
            return Delivery.verify(self._given[action], body, headers)
        arrived = time.monotonic()
        reading = self._reading(action, since=arrived - _KEPT_SECONDS)
        try:
            return Delivery.verify(reading.secrets(), body, headers)
        except Unauthorized:
            # The secret may have been rotated. A refusal is final, so it needs a fresh reading.
            return Delivery.verify(self._reading(action, since=arrived).secrets(), body, headers)

    def _reading(self, action: str, since: float) -> _Reading:
        """Requests that wait together share one read, so forgeries can't flood the API."""
        if (last := self._readings.get(action)) and last.began_at >= since:
            return last
        with self._one_read_at_a_time:
            if (last := self._readings.get(action)) and last.began_at >= since:
                return last
            now, secret = time.monotonic(), self._read(action)
            reading = _Reading(secret, now)
            # After a long silence the old secret may be long retired, so it gets no grace.
            if last and now - last.began_at < _KEPT_SECONDS + _REPLACED_SECRET_SECONDS:
                replaced = last[2:] if last.secret == secret else (last.secret, now)
                reading = _Reading(secret, now, *replaced)
            self._readings[action] = reading
            return reading

    def _read(self, action: str) -> str:
        try:
            secret = self._client().actions.get(action).signing_secret
        except Unauthorized as error:  # It is the app's key that is wrong, and not the delivery.
            raise Unavailable(error.message) from None
        if not secret:
            raise Forbidden("the client's key can't read signing secrets; use a manager's key")
        return secret
