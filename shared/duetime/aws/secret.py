"""The operator key, from Secrets Manager."""

import logging
import os

import boto3

from duetime.aws.calls import CONFIG, FAILURES, code_of, manage_connections
from duetime.core.errors import Unavailable
from duetime.core.ids import random_id
from duetime.core.limits import MINUTE, SECOND
from duetime.service.ports import Clock

log = logging.getLogger("duetime")

_KEPT_FOR = 5 * MINUTE
_SHORTEST_KEY = 16


class OperatorKey:
    def __init__(self, clock: Clock) -> None:
        self._client = manage_connections(boto3.client("secretsmanager", config=CONFIG), clock)
        self._arn = os.environ["DUETIME_KEY_SECRET_ARN"]
        self._clock = clock
        self._key = ""
        self._read_again_at = 0

    def __call__(self) -> str:
        """Every request needs it, so the last one read serves while the secret is out of reach."""
        if (now := self._clock.now()) >= self._read_again_at:
            try:
                self._key, self._read_again_at = self._read(), now + _KEPT_FOR
            except FAILURES as error:
                log.error("the operator key could not be read (%s)", code_of(error))
                if not self._key:
                    raise Unavailable("keys can't be checked just now; try again") from None
                self._read_again_at = now + 10 * SECOND
        return self._key

    def _read(self) -> str:
        key = self._client.get_secret_value(SecretId=self._arn).get("SecretString", "").strip()
        if len(key) >= _SHORTEST_KEY:
            return key
        log.error("the operator key is refused: it needs %d characters or more", _SHORTEST_KEY)
        return random_id(48)
