"""`client.tenants`, `client.plans`, `client.providers`, `client.keys` and `client.usage`"""

from collections.abc import Sequence
from typing import Unpack

from duetime.client import wire
from duetime.client.connection import Resource
from duetime.client.keywords import Moment, PlanOptions, TenantOptions
from duetime.client.listing import Listing
from duetime.core.choices import Role
from duetime.core.models.accounts import (
    KeyView,
    NewKey,
    PlanRequest,
    PlanView,
    ProvidersView,
    TenantRequest,
    TenantView,
)
from duetime.core.models.base import Deleted, Page
from duetime.core.models.reports import Usage, UsageEntry, UsageQuery


class Tenants(Resource):
    def put(self, tenant_id: str, **options: Unpack[TenantOptions]) -> TenantView:
        """Create or change a tenant. An option left out keeps its value, and None clears it."""
        body = wire.changes(TenantRequest, options)
        return self._api.put(TenantView, f"/tenants/{wire.path_part(tenant_id, 'tenant')}", body)

    def get(self, tenant_id: str) -> TenantView:
        return self._api.get(TenantView, f"/tenants/{wire.path_part(tenant_id, 'tenant')}")

    def delete(self, tenant_id: str) -> Deleted:
        """Stop all its work and erase its records. Its ledger stays, and its id stays taken."""
        return self._api.delete(Deleted, f"/tenants/{wire.path_part(tenant_id, 'tenant')}")

    def list(self) -> Listing[TenantView]:
        return Listing(self._api, Page[TenantView], "/tenants")


class Plans(Resource):
    def put(self, code: str, **options: Unpack[PlanOptions]) -> PlanView:
        body = wire.fields(PlanRequest, options)
        return self._api.put(PlanView, f"/plans/{wire.path_part(code, 'plan')}", body)

    def get(self, code: str) -> PlanView:
        return self._api.get(PlanView, f"/plans/{wire.path_part(code, 'plan')}")

    def list(self) -> Listing[PlanView]:
        return Listing(self._api, Page[PlanView], "/plans")


class Providers(Resource):
    def put(self, capability: str, providers: Sequence[str]) -> ProvidersView:
        path = f"/providers/{wire.path_part(capability, 'capability')}"
        return self._api.put(ProvidersView, path, {"providers": providers})

    def get(self, capability: str) -> ProvidersView:
        return self._api.get(
            ProvidersView, f"/providers/{wire.path_part(capability, 'capability')}"
        )

    def list(self) -> Listing[ProvidersView]:
        return Listing(self._api, Page[ProvidersView], "/providers")


class Keys(Resource):
    def create(self, role: Role, name: str | None = None) -> NewKey:
        """The reply is the only place where the key is ever shown."""
        return self._api.post(NewKey, "/keys", {"role": role, "name": name})

    def delete(self, key_id: str) -> Deleted:
        return self._api.delete(Deleted, f"/keys/{wire.path_part(key_id, 'key id')}")

    def list(self) -> Listing[KeyView]:
        return Listing(self._api, Page[KeyView], "/keys")


class Ledger(Resource):
    """A period includes its `start` and not its `to`."""

    def total_cents(self, start: Moment | None = None, to: Moment | None = None) -> int:
        return self._api.get(Usage, "/usage", _period(start, to) | {"limit": 1}).total_cents

    def csv(self, start: Moment | None = None, to: Moment | None = None) -> str:
        query = _period(start, to) | {"format": "csv"}
        return self._api.send("GET", "/usage", query=query, repeatable=True).body.decode()

    def list(self, start: Moment | None = None, to: Moment | None = None) -> Listing[UsageEntry]:
        return Listing(self._api, Usage, "/usage", _period(start, to))


def _period(start: Moment | None, to: Moment | None) -> dict[str, object]:
    return wire.fields(UsageQuery, {"start": start, "to": to})
