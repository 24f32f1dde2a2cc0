"""An action: a name bound to a target."""

from duetime.core.models.actions import ActionTerms
from duetime.core.models.targets import EchoTarget
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL, Place, Places, Record

SHARED_ACTIONS = "action/_/shared"


class Action(Record, frozen=True, kw_only=True):
    kind = "action"

    terms: ActionTerms
    signing_secret: str
    updated_at: int
    # Registered by the operator on their own machine, and so free to reach private addresses.
    trusted: bool = False

    @property
    def listings(self) -> Places:
        shared = (SHARED_ACTIONS, 0) if self.terms.shared else None
        return (self.listing(self.tenant), 0), shared, None


def action_owner(tenant: str, borrowed: bool) -> str:
    return DEFAULT_TENANT if borrowed else tenant


def users_of(tenant: str, action: str, borrowed: bool = False) -> Place:
    """Where the schedules and works that use an action are listed."""
    return f"users/{GLOBAL if borrowed else tenant}/{action}", 0


ECHO = Action(
    tenant=GLOBAL,
    id="system/echo",
    terms=ActionTerms(target=EchoTarget(type="echo")),
    signing_secret="",
    updated_at=0,
)
