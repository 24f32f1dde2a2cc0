"""The registry of an application's actions and schedules, and its three entry points."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Unpack

from pydantic_core import to_jsonable_python

from duetime.app import redirection
from duetime.app.action import Action, AnyAction, Decorator
from duetime.app.endpoint import Endpoint
from duetime.app.secrets import Secrets
from duetime.app.web import Asgi, DjangoView, Wsgi
from duetime.client import Client, Delivery, wire
from duetime.client.actions import action_path
from duetime.client.keywords import ActionOptions, ScheduleOptions
from duetime.core.errors import Invalid, NonRetryable, shown
from duetime.core.models.actions import ActionRequest
from duetime.core.models.schedules import ScheduleRequest


class App:
    """Functions that Duetime runs: in its own process, behind a URL, or on Lambda.

    `client` defaults to `Client()`, made when it is first needed. `secrets` maps an action to its
    signing secret, or to several; the others are read through the client. `name` tells this app's
    schedules from those of other apps, when some are pruned.
    """

    def __init__(
        self,
        client: Client | None = None,
        *,
        name: str | None = None,
        secrets: Mapping[str, str | Sequence[str]] = {},
    ) -> None:
        self.name = name and wire.path_part(name, "name")
        self.actions: dict[str, AnyAction] = {}
        # Each schedule's PUT body.
        self.schedules: dict[str, dict[str, Any]] = {}
        self._given_client = client
        endpoint = Endpoint(self.actions, Secrets(secrets, lambda: self.client))
        self.asgi = Asgi(endpoint)
        self.wsgi = Wsgi(endpoint)
        self.django_view = DjangoView(endpoint)

    @property
    def client(self) -> Client:
        """Where `enqueue` sends jobs. An open sandbox, or `serve --app`, takes its place."""
        return redirection.current_client() or self._own_client

    @cached_property
    def _own_client(self) -> Client:
        return self._given_client or Client()

    def action(self, name: str, **options: Unpack[ActionOptions]) -> Decorator:
        """Makes a function an action. It may take a payload of any pydantic type and `delivery`."""
        action_path(name)

        def register(function: Callable[..., Any]) -> Any:
            if name in self.actions:
                raise Invalid(f"the app has the action {name} already; choose another name")
            settings = _json(wire.fields(ActionRequest, options))
            self.actions[name] = Action(name, function, settings, lambda: self.client)
            return self.actions[name]

        return register

    def schedule(
        self,
        schedule_id: str,
        payload: Any = {},  # noqa: B006
        **options: Unpack[ScheduleOptions],
    ) -> Decorator:
        """Runs a function on a schedule, as the action `schedule/ID` unless it is one already."""
        schedule_id = wire.path_part(schedule_id, "schedule id")

        def register(function: Callable[..., Any]) -> Any:
            if schedule_id in self.schedules:
                raise Invalid(f"the app has the schedule {schedule_id} already; choose another id")
            is_action = isinstance(function, Action) and function in self.actions.values()
            action: Any = (
                function if is_action else self.action(f"schedule/{schedule_id}")(function)
            )
            body = {"action": action.name, "payload": action.dump_payload(payload), **options}
            self.schedules[schedule_id] = _json(wire.fields(ScheduleRequest, body))
            return action

        return register

    def lambda_handler(self, event: Mapping[str, Any], context: object = None) -> Any:
        """The handler of a Lambda function that is the target of this app's actions."""
        delivery = Delivery.from_envelope(event)
        if not (action := self.actions.get(delivery.action or "")):
            # Retried, since a deploy that adds the action may be under way.
            raise LookupError(f"this app has no action {shown(delivery.action)}")
        try:
            return to_jsonable_python(action.run(delivery), serialize_unknown=True)
        except NonRetryable as error:
            # Lambda reports only the name of the class, so a subclass would be retried.
            raise NonRetryable(str(error)) from error


def _json(body: dict[str, Any]) -> dict[str, Any]:
    return dict(to_jsonable_python(body))
