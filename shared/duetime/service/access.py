"""Who is calling, and what they may do. `needs` is the one place where roles are enforced."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from hashlib import sha256
from typing import Concatenate, Literal, ParamSpec, TypeVar, get_args

from duetime.core.errors import Forbidden, NotFound, Unauthorized, shown
from duetime.core.ids import random_id
from duetime.core.models.base import is_name
from duetime.core.records.accounts import ApiKey, Tenant
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL
from duetime.service.lookups import deleted_tenant, is_deleted
from duetime.service.runtime import Runtime

Rank = Literal["anyone", "viewer", "editor", "manager", "owner", "operator"]
_RANKS = get_args(Rank)
P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Caller:
    """The first argument of every use case."""

    runtime: Runtime
    tenant: str = DEFAULT_TENANT
    role: Rank = "anyone"
    key_id: str | None = None
    # The operator can still name a deleted tenant, to read its ledger.
    tenant_deleted: bool = False
    # What the request carried besides its body.
    bearer: str = ""
    idempotency_key: str | None = None
    if_match: str | None = None
    traceparent: str | None = None

    def can(self, role: Rank) -> bool:
        return _RANKS.index(self.role) >= _RANKS.index(role)

    def require(self, role: Rank, deed: str = "this") -> None:
        if not self.can(role):
            raise Forbidden(f"{deed} needs the {role} role, and the key has {self.role}")


ROLES_NEEDED: dict[Callable[..., object], Rank] = {}


def needs(
    role: Rank, *, even_if_deleted: bool = False
) -> Callable[[Callable[Concatenate[Caller, P], T]], Callable[Concatenate[Caller, P], T]]:
    def guard(usecase: Callable[Concatenate[Caller, P], T]) -> Callable[Concatenate[Caller, P], T]:
        @wraps(usecase)
        def guarded(caller: Caller, /, *args: P.args, **kwargs: P.kwargs) -> T:
            caller.require(role)
            if caller.tenant_deleted and not even_if_deleted:
                raise deleted_tenant(caller.tenant)
            return usecase(caller, *args, **kwargs)

        ROLES_NEEDED[guarded] = role
        return guarded

    return guard


def digest(key: str) -> str:
    """Keys are long and random, so a fast hash is enough."""
    return sha256(key.encode(errors="replace")).hexdigest()


def mint_key() -> tuple[str, str]:
    key_id = random_id()
    return key_id, f"dt_{key_id}_{random_id(40)}"


def authenticate(runtime: Runtime, operator_key: str, key: str, tenant: str | None) -> Caller:
    """Keys are read afresh for each request, so a revoked one fails at once."""
    if not key:
        raise Unauthorized("no API key was sent; add the header Authorization: Bearer KEY")
    presented = digest(key)
    change = runtime.read()
    if hmac.compare_digest(presented, digest(operator_key)):
        if tenant and not (is_name(tenant) and change.get(Tenant, GLOBAL, tenant)):
            raise NotFound(f"there is no tenant {shown(tenant)}; create it with PUT /tenants/ID")
        tenant = tenant or DEFAULT_TENANT
        return Caller(runtime, tenant, "operator", tenant_deleted=is_deleted(change, tenant))
    key_id = key.removeprefix("dt_").partition("_")[0]
    stored = change.get(ApiKey, GLOBAL, key_id) if is_name(key_id) else None
    if not stored or not hmac.compare_digest(presented, stored.digest):
        raise Unauthorized("the API key is unknown or revoked; check it, or ask for a new one")
    if is_deleted(change, stored.owner):
        raise Unauthorized("the API key's tenant was deleted")
    if tenant and tenant != stored.owner:
        raise Forbidden("only the operator can act in another tenant; drop Duetime-Tenant")
    return Caller(runtime, stored.owner, stored.role, stored.id)
