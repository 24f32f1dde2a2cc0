"""The client: where it connects, and its resources."""

import os
from pathlib import Path
from typing import Self

from duetime.client.accounts import Keys, Ledger, Plans, Providers, Tenants
from duetime.client.actions import Actions
from duetime.client.connection import Connection
from duetime.client.jobs import Jobs
from duetime.client.listing import Listing
from duetime.client.schedules import Schedules
from duetime.client.transport import Http, Transport, open_folder
from duetime.client.works import Works
from duetime.core.errors import Invalid, Unauthorized, Unavailable
from duetime.core.models.base import Page
from duetime.core.models.reports import DispatchCounts, Health, NotificationView


class Client:
    """Duetime at a URL, or in a folder. With neither: `DUETIME_URL`, else the current folder.

    A URL's key defaults to `DUETIME_API_KEY`. A folder needs none, nor a running server.
    Threads may share a client.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        path: str | os.PathLike[str] | None = None,
        tenant: str | None = None,
        timeout: float = 35,
        retries: int = 4,
        transport: Transport | None = None,
    ) -> None:
        if not transport:
            transport, key = _locate(url, key, path, timeout)
        api = self._api = Connection(transport, (key or "").strip(), tenant, retries)
        self.actions = Actions(api)
        self.jobs = Jobs(api)
        self.schedules = Schedules(api)
        self.works = Works(api)
        self.tenants = Tenants(api)
        self.plans = Plans(api)
        self.providers = Providers(api)
        self.keys = Keys(api)
        self.usage = Ledger(api)
        self.run = self.jobs.create

    def within(self, tenant: str) -> "Client":
        """The operator, acting in another tenant over the same connection."""
        api = self._api
        return Client(key=api.key, tenant=tenant, retries=api.retries, transport=api.transport)

    def notifications(self) -> Listing[NotificationView]:
        return Listing(self._api, Page[NotificationView], "/notifications")

    def dispatch(self, limit: int | None = None) -> DispatchCounts:
        return self._api.post(DispatchCounts, "/dispatch", {"limit": limit})

    def health(self) -> Health:
        """Raises Unavailable unless a dispatcher is running."""
        return self._api.get(Health, "/health")

    def close(self) -> None:
        self._api.transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _locate(
    url: str | None, key: str | None, path: str | os.PathLike[str] | None, timeout: float
) -> tuple[Transport, str]:
    if url is not None and path is not None:
        raise Invalid("a URL and a path were both given; keep one of them")
    if url is None and path is None:
        url = os.environ.get("DUETIME_URL", "").strip() or None
    if url is None:
        transport, operator_key = open_folder(Path(path or ".").expanduser())
        return transport, operator_key if key is None else key
    http = Http(url, timeout)
    # An empty key must not fall back on the environment's, which may be the operator's.
    key = _key_from_environment() if key is None else key
    if not key.strip():
        raise Unauthorized("a URL needs an API key; set DUETIME_API_KEY")
    return http, key


def _key_from_environment() -> str:
    """The CDK construct's `grant_use` gives a Lambda function the ARN of a secret that holds it."""
    key, arn = (os.environ.get(f"DUETIME_{name}", "") for name in ("API_KEY", "KEY_SECRET_ARN"))
    if key.strip() or not arn:
        return key
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        return boto3.client("secretsmanager").get_secret_value(SecretId=arn)["SecretString"]
    except (BotoCoreError, ClientError) as error:
        raise Unavailable(f"the key in DUETIME_KEY_SECRET_ARN can't be read: {error}") from None
