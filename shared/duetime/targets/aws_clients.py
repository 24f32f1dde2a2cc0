"""The SDK's clients for AWS targets. Importing this is slow, and most processes never need it."""

import logging
import ssl
import threading
from functools import cache
from time import monotonic
from typing import Any, cast

import boto3
from botocore.config import Config
from botocore.httpsession import get_cert_path

from duetime.targets.resources import descriptor_shares

# Lambda purges idle connections, and to meet a dead one would cost the job an attempt.
_IDLE_SECONDS = 30
_CONNECT_SECONDS = 10

# A pool holds only idle connections, so a full one is no cause for a warning.
logging.getLogger("urllib3.connectionpool").addFilter(
    lambda record: not str(record.msg).startswith("Connection pool is full")
)


class Clients:
    """One client for each service and region, whatever the time-outs of the actions that use it."""

    def __init__(self) -> None:
        # Each with the time of its last use.
        self._clients: dict[tuple[str, str], tuple[Any, float]] = {}
        self._lock = threading.Lock()  # boto3's clients are thread-safe, but making one isn't.
        self._thread = threading.local()

    def get(self, service: str, region: str, timeout_seconds: float) -> Any:
        """A client whose calls from this thread wait that long for an answer."""
        self._thread.timeout_seconds = timeout_seconds
        with self._lock:
            now, key = monotonic(), (service, region)
            for client, last_used in self._clients.values():
                if now - last_used > _IDLE_SECONDS:
                    client.close()  # Only its idle connections. It can still be used.
            client = self._clients[key][0] if key in self._clients else self._new(*key)
            self._clients[key] = client, now
            return client

    def forget(self) -> None:
        """Closes the idle connections. The next call looks for credentials again."""
        with self._lock:
            while self._clients:
                self._clients.popitem()[1][0].close()

    def _new(self, service: str, region: str) -> Any:
        config = Config(
            # A retry by the SDK could run a function twice in one attempt.
            retries={"total_max_attempts": 1},
            connect_timeout=_CONNECT_SECONDS,
            # How many are kept idle. More calls than this still run at once.
            max_pool_connections=max(1, descriptor_shares().idle // 2),
            tcp_keepalive=True,
        )
        client = cast("Any", boto3.Session()).client(service, region, config=config)
        client.meta.events.register("before-call", self._set_timeout)
        load_certificates_once(client)
        return client

    def _set_timeout(self, context: dict[str, Any], **_: object) -> None:
        context["read_timeout"] = self._thread.timeout_seconds


def load_certificates_once(client: Any) -> None:
    """botocore has each new connection parse the CA bundle again, and has no setting against it."""
    session = client._endpoint.http_session
    if session._verify:
        context = _tls_context(get_cert_path(session._verify))
        session._manager.connection_pool_kw["ssl_context"] = context
        session._get_ssl_context = lambda: context  # For connections through a proxy.
        session._setup_ssl_cert = lambda *_: None


@cache
def _tls_context(bundle: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(bundle)
    return context
