"""Replacing an action's signing secret, without failing a receiver that still has the old one."""

from msgspec.structs import replace

from duetime.core.errors import Conflict
from duetime.core.records.actions import Action, RetiringSecret

MAX_RETIRING_SECRETS = 5


def rotate(action: Action, secret: str, overlap: int, now: int) -> Action:
    """Every earlier secret signs until its own overlap ends or this one does.

    So a request that is repeated, because its reply was lost, leaves the receiver's secret valid.
    """
    end = now + overlap
    retiring = tuple(
        replace(old, until=min(old.until, end))
        for old in (RetiringSecret(action.signing_secret, end), *action.retiring_secrets)
        if old.secret != secret and min(old.until, end) > now
    )
    if len(retiring) > MAX_RETIRING_SECRETS:
        raise Conflict(
            f"{MAX_RETIRING_SECRETS} earlier secrets of {action.id} still sign; "
            'wait for one to end, or end them all with "overlap": "0s"'
        )
    return replace(action, signing_secret=secret, retiring_secrets=retiring, updated_at=now)


def overlap_end(action: Action, now: int) -> int | None:
    return max((old.until for old in action.retiring_secrets if old.until > now), default=None)
