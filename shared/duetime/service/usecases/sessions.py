"""Signing in to the console. A session stands for a key, and dies with it."""

import hmac
from dataclasses import dataclass

from msgspec.structs import replace

from duetime.core.errors import Unauthorized
from duetime.core.ids import random_id
from duetime.core.limits import DAY, HOUR
from duetime.core.records.accounts import ApiKey
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL
from duetime.core.records.sessions import Session
from duetime.service.access import Caller, authenticate
from duetime.service.change import Change
from duetime.service.lookups import is_deleted, live_tenant
from duetime.service.runtime import Runtime

SESSION_LIFE = 7 * DAY
LINK_LIFE = HOUR


@dataclass(frozen=True)
class Sessions:
    runtime: Runtime
    operator_key: str

    def open(self, key: str) -> str:
        """A token that stands for this API key."""
        caller = authenticate(self.runtime, self.operator_key, key, None)
        return self.runtime.change(lambda change: self._add(change, caller.key_id))

    def invite(self) -> str:
        """The token of a link that signs the operator in."""
        return self.runtime.change(lambda change: self._add(change, None, link=True))

    def redeem(self, link_token: str) -> str:
        def decide(change: Change) -> str:
            invitation = self._find(change, link_token)
            if not invitation or not invitation.link:
                raise Unauthorized("this link has been used or has expired; sign in with a key")
            change.delete(invitation.key)
            return self._add(change, None)

        return self.runtime.change(decide)

    def caller(self, token: str) -> Caller | None:
        change = self.runtime.read()
        session = self._find(change, token)
        if not session or session.link:
            return None
        if not session.key_id:
            gone = is_deleted(change, session.acting_in)
            return Caller(self.runtime, DEFAULT_TENANT if gone else session.acting_in, "operator")
        key = change.get(ApiKey, GLOBAL, session.key_id)
        if not key or is_deleted(change, key.owner):
            return None
        return Caller(self.runtime, key.owner, key.role, key.id)

    def switch(self, caller: Caller, token: str, tenant: str) -> None:
        caller.require("operator", "switching tenant")

        def decide(change: Change) -> None:
            if session := self._find(change, token):
                change.put(replace(session, acting_in=live_tenant(change, tenant).id))

        self.runtime.change(decide)

    def close(self, token: str) -> None:
        def decide(change: Change) -> None:
            if session := self._find(change, token):
                change.delete(session.key)

        self.runtime.change(decide)

    def _add(self, change: Change, key_id: str | None, link: bool = False) -> str:
        token, until = random_id(40), change.now + (LINK_LIFE if link else SESSION_LIFE)
        id = self._id(token)
        change.put(Session(tenant=GLOBAL, id=id, key_id=key_id, link=link, expires_at=until))
        return token

    def _find(self, change: Change, token: str) -> Session | None:
        return change.get(Session, GLOBAL, self._id(token)) if token else None

    def _id(self, token: str) -> str:
        """Under a new operator key, no earlier token finds its session."""
        key, text = self.operator_key.encode(errors="replace"), token.encode(errors="replace")
        return hmac.digest(key, text, "sha256").hex()
