"""Which lanes of the due index are read, and how a record that blocks one is moved on."""

import logging

from duetime.core.errors import Unavailable
from duetime.core.limits import MINUTE
from duetime.core.records import lanes
from duetime.core.settings import Settings
from duetime.service.runtime import Runtime

log = logging.getLogger("duetime")


def is_open(settings: Settings, lane: str) -> bool:
    """Whether dispatchers take records from the lane. Parked jobs are taken by their gate."""
    if lane.startswith(lanes.SCHEDULES):
        return settings.schedules_enabled
    return not lane.startswith(lanes.WAITING)


def set_aside(runtime: Runtime, key: str, error: Exception) -> None:
    """Moves a record that can't be dealt with out of the way, to be tried again later."""
    log.error("set %s aside for a minute", key, exc_info=error)
    try:
        runtime.store.postpone(key, runtime.clock.now() + MINUTE)
    except Unavailable:
        log.warning("could not set %s aside", key)
