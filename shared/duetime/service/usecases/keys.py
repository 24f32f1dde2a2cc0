"""A tenant's API keys."""

from duetime.core.errors import Unreadable
from duetime.core.models.accounts import KeyRequest, KeyView, NewKey
from duetime.core.models.base import Deleted, Page, PageQuery
from duetime.core.records.accounts import ApiKey
from duetime.core.records.base import GLOBAL, Index
from duetime.core.times import to_datetime
from duetime.service.access import Caller, digest, mint_key, needs
from duetime.service.change import Change
from duetime.service.paging import Source, page
from duetime.service.ports import Listing


@needs("manager")
def create_key(caller: Caller, body: KeyRequest) -> NewKey:
    """Make a key, up to the caller's own role. It is shown once, and only its hash is kept."""
    caller.require(body.role, f"making a key with the {body.role} role")

    def decide(change: Change) -> NewKey:
        key_id, key = mint_key()
        stored = ApiKey(
            tenant=GLOBAL,
            id=key_id,
            owner=caller.tenant,
            role=body.role,
            name=body.name,
            digest=digest(key),
            created_at=change.now,
        )
        return NewKey(key=key, **dict(_view(change, change.put(stored))))

    return caller.runtime.change(decide)


@needs("manager")
def list_keys(caller: Caller, query: PageQuery) -> Page[KeyView]:
    """List keys, oldest first."""
    source = Source(Listing(Index.BY_OWNER, [ApiKey.listing(caller.tenant)]))
    return page(caller.runtime, ApiKey, source, query, _view)


@needs("manager")
def delete_key(caller: Caller, key_id: str) -> Deleted:
    """Revoke a key, up to the caller's own role. The next request with it fails."""

    def decide(change: Change) -> Deleted:
        try:
            key = change.require(ApiKey, GLOBAL, key_id)
        except Unreadable:
            caller.require("operator", "revoking a damaged key, which may be any tenant's,")
        else:
            if key.owner != caller.tenant:
                raise ApiKey.not_found(key_id)
            caller.require(key.role, f"revoking a key with the {key.role} role")
        change.delete(ApiKey.key_of(GLOBAL, key_id))
        return Deleted()

    return caller.runtime.change(decide)


def _view(_: Change, key: ApiKey) -> KeyView:
    created_at = to_datetime(key.created_at)
    return KeyView(key_id=key.id, role=key.role, name=key.name, created_at=created_at)
