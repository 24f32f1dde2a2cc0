"""The lanes of the due index. Records in one lane are taken in order, and lanes alternate.

| lane                                | what is in it                                      |
| job/TENANT/ACTION                   | one-shot jobs                                      |
| schedule/TENANT/ACTION              | schedules                                          |
| schedule/TENANT/ACTION/jobs         | their jobs; `shared` for those of a shared action  |
| waiting/OWNER/ACTION/TENANT         | jobs that the action's gate has yet to admit       |
| running                             | the deadlines of attempts                          |
| gate                                | actions' gates                                     |
| litter                              | chores: tombstones, expiries, roll-ups, erasures   |

A job that crashes may have caused has `/suspect` after its lane, so that it holds up no others.
"""

from functools import lru_cache
from typing import NamedTuple

from duetime.core.records.base import DEFAULT_TENANT

JOBS = "job"
SCHEDULES = "schedule"
WAITING = "waiting"
RUNNING = "running"
GATES = "gate"
CHORES = "litter"


class Lane(NamedTuple):
    tenant: str = ""
    # For a lane of jobs, the key of their action.
    action_key: str | None = None


@lru_cache(maxsize=4096)
def parse(name: str) -> Lane:
    pool, *parts = name.split("/")
    if pool not in (JOBS, SCHEDULES):
        return Lane()
    tenant, service, action, *marks = parts
    if pool == SCHEDULES and not marks:
        return Lane(tenant)
    owner = DEFAULT_TENANT if "shared" in marks else tenant
    return Lane(tenant, f"action/{owner}/{service}/{action}")


def waiting_for(owner: str, action: str) -> str:
    """The start of the names of the lanes in which an action's jobs wait."""
    return f"{WAITING}/{owner}/{action}/"
