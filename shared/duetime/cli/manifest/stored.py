"""The actions and schedules that a file can describe, as the server has them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from duetime.cli.terminal import note
from duetime.client import Client, Invalid
from duetime.core.models.actions import ActionView
from duetime.core.models.schedules import ScheduleView

Section = Literal["actions", "schedules"]
SECTIONS: tuple[Section, ...] = ("actions", "schedules")
View = ActionView | ScheduleView


@dataclass(frozen=True)
class Stored:
    actions: Mapping[str, ActionView]
    schedules: Mapping[str, ScheduleView]

    def __getitem__(self, section: Section) -> Mapping[str, View]:
        return self.actions if section == "actions" else self.schedules


def read_stored(client: Client) -> Stored:
    """Leaves out the actions that the operator shares, and the schedules of works."""
    actions = {action.name: action for action in client.actions.list() if action.target}
    try:
        schedules = {each.schedule_id: each for each in client.schedules.list() if not each.work_id}
    except Invalid as error:
        if error.code != "SCHEDULES_DISABLED":
            raise
        note("Schedules are turned off on this installation, so none could be read.")
        schedules = {}
    return Stored(actions, schedules)
