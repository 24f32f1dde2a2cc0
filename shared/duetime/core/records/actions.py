"""An action: a name bound to a target."""

from typing import Literal

from msgspec.structs import asdict, replace

from duetime.core.etags import etag_of
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL, IndexKey, Listings, Record
from duetime.core.records.gates import Gate
from duetime.core.values import Value

SHARED_ACTIONS = "action/_/shared"


class Target(Value, frozen=True, kw_only=True):
    """Its type says which of the other fields it has."""

    type: Literal["http", "lambda", "sqs", "stepfunctions", "eventbridge", "python", "echo"]
    url: str = ""
    method: str = "POST"
    headers: dict[str, str] = {}
    arn: str = ""
    handler: str = ""


class RetryPolicy(Value, frozen=True, kw_only=True):
    """A field that isn't set comes from the next policy out: job or schedule, action, default."""

    max_attempts: int | None = None
    delay_seconds: float | None = None
    backoff: float | None = None

    def over(self, outer: "RetryPolicy | None") -> "RetryPolicy":
        own = {name: value for name, value in asdict(self).items() if value is not None}
        return replace(outer, **own) if outer else self


class Limits(Value, frozen=True, kw_only=True):
    concurrency: int | None = None
    rate: str | None = None


class ActionSpec(Value, frozen=True, kw_only=True):
    """What the user set."""

    target: Target
    retry: RetryPolicy | None = None
    limits: Limits | None = None
    timeout_seconds: float | None = None
    completion: Literal["response", "callback"] = "response"
    shared: bool = False
    note: str | None = None
    managed_by: str | None = None

    @property
    def concurrency(self) -> int | None:
        return self.limits.concurrency if self.limits else None

    @property
    def rate(self) -> str | None:
        return self.limits.rate if self.limits else None

    @property
    def timeout(self) -> float:
        return self.timeout_seconds or (3600 if self.completion == "callback" else 30)


class RetiringSecret(Value, frozen=True):
    secret: str
    until: int


class Action(Record, frozen=True, kw_only=True):
    kind = "action"

    spec: ActionSpec
    signing_secret: str
    # After a rotation, earlier secrets sign deliveries too for a while. The latest is first.
    retiring_secrets: tuple[RetiringSecret, ...] = ()
    updated_at: int
    # Registered by the operator on their own machine, and so free to reach private addresses.
    trusted: bool = False
    paused_at: int | None = None

    def signing_secrets(self, now: int) -> tuple[str, ...]:
        return self.signing_secret, *(s.secret for s in self.retiring_secrets if now < s.until)

    @property
    def gate_key(self) -> str:
        return Gate.key_of(self.tenant, self.id)

    @property
    def etag(self) -> str:
        """The secret is part of it, so that a viewer can't test guesses at the credentials."""
        return etag_of(self.signing_secret, self.spec)

    @property
    def listings(self) -> Listings:
        shared = IndexKey(SHARED_ACTIONS) if self.spec.shared else None
        paused = IndexKey(self.listing(self.tenant, "paused")) if self.paused_at else None
        return Listings(IndexKey(self.listing(self.tenant)), shared, paused)


def action_owner(tenant: str, shared: bool) -> str:
    return DEFAULT_TENANT if shared else tenant


def users_of(tenant: str, action: str, shared: bool = False) -> IndexKey:
    """Where the schedules and works that use an action are listed."""
    return IndexKey(f"users/{GLOBAL if shared else tenant}/{action}")


ECHO = Action(
    tenant=GLOBAL,
    id="system/echo",
    spec=ActionSpec(target=Target(type="echo")),
    signing_secret="",
    updated_at=0,
)
