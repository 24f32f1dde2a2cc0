"""A function that is an action: how its jobs are made, and how a delivery calls it."""

import inspect
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import (
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    TypeVar,
    Unpack,
    get_type_hints,
    overload,
)

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, from_json, to_json

from duetime.app.threads import in_thread, on_shared_loop
from duetime.client import Client, Delivery
from duetime.client.keywords import JobOptions
from duetime.core.errors import Invalid, NonRetryable
from duetime.core.models.jobs import Ticket

Payload = TypeVar("Payload")
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class Action(Generic[Payload, Parameters, Result]):
    """What `@app.action` makes of a function. Calling it calls the function, there and then."""

    def __init__(
        self,
        name: str,
        function: Callable[Parameters, Result],
        settings: dict[str, Any],
        client: Callable[[], Client],
    ) -> None:
        update_wrapper(self, function, updated=())
        self.name = name
        self.function_name = f"{self.__module__}:{getattr(function, '__name__', name)}"
        # Its PUT body, without a target.
        self.settings = settings
        self._function, self._client = function, client
        self._signature = inspect.signature(function)
        self._payload_name = _payload_parameter(name, self._signature)

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return self._function(*args, **kwargs)

    @overload
    def enqueue(
        self: "Action[None, Parameters, Result]", **options: Unpack[JobOptions]
    ) -> Ticket: ...

    @overload
    def enqueue(self, payload: Payload, **options: Unpack[JobOptions]) -> Ticket: ...

    def enqueue(self, payload: Any = {}, **options: Unpack[JobOptions]) -> Ticket:  # noqa: B006
        """Makes a job that runs the function now, after a `delay`, or at a `time`."""
        return self._client().run(self.name, self.dump_payload(payload), **options)

    def dump_payload(self, payload: Any) -> Any:
        """The payload as JSON values. One that the function couldn't read is refused here."""
        try:
            text = self._adapter.dump_json(payload, by_alias=True, round_trip=True, warnings=False)
            self._adapter.validate_json(text)
        except PydanticSerializationError as error:
            raise Invalid(f"the payload can't be written as JSON: {error}") from None
        except ValidationError as error:
            raise Invalid(self._misfit(error), field="payload") from None
        return from_json(text)

    def start(self, delivery: Delivery) -> Any:
        """Calls the function with what it takes. An async function gives an awaitable."""
        arguments: dict[str, Any] = {}
        if self._payload_name:
            arguments[self._payload_name] = self._load_payload(delivery.payload)
        if "delivery" in self._signature.parameters:
            arguments["delivery"] = delivery
        bound = self._signature.bind_partial()
        bound.arguments.update(arguments)
        return self._function(*bound.args, **bound.kwargs)

    def run(self, delivery: Delivery) -> Any:
        """Runs the function to its end, for a caller that has no event loop."""
        result = self.start(delivery)
        return on_shared_loop(result) if inspect.isawaitable(result) else result

    async def run_async(self, delivery: Delivery) -> Any:
        """Runs an async function on the caller's loop, and any other in a thread."""
        if inspect.iscoroutinefunction(self._function):
            return await self.start(delivery)
        result = await in_thread(self.start, delivery)
        return await result if inspect.isawaitable(result) else result

    def _load_payload(self, payload: Any) -> Any:
        try:
            return self._adapter.validate_json(to_json(payload))
        except ValidationError as error:
            raise NonRetryable(self._misfit(error)) from None

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        """Made on first use, when a type that is defined further down the module exists."""
        hints = get_type_hints(self._function, include_extras=True) if self._payload_name else {}
        return TypeAdapter(hints.get(self._payload_name or "", Any))

    def _misfit(self, error: ValidationError) -> str:
        first = error.errors(include_input=False)[0]
        field = ".".join(map(str, ("payload", *first["loc"])))
        return f"the payload doesn't fit {self.name}: {field}: {first['msg']}"


AnyAction = Action[Any, ..., Any]


def _payload_parameter(action: str, signature: inspect.Signature) -> str | None:
    """The first parameter that isn't `delivery`. Nothing could be given for a second."""
    named = [
        each
        for each in signature.parameters.values()
        if each.name != "delivery" and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    if extra := [each.name for each in named[1:] if each.default is each.empty]:
        raise TypeError(
            f"the function of {action} may take one payload and `delivery`; "
            f"make {extra[0]} a field of the payload"
        )
    return named[0].name if named else None


class _TakesOnlyDelivery(Protocol[Result_co]):
    def __call__(self, delivery: Delivery) -> Result_co: ...


class Decorator(Protocol):
    """Tells a type checker which payload the action's `enqueue` takes."""

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, function: Action[Payload, Parameters, Result], /
    ) -> Action[Payload, Parameters, Result]: ...

    @overload
    def __call__(
        self, function: _TakesOnlyDelivery[Result], /
    ) -> Action[None, [Delivery], Result]: ...

    @overload
    def __call__(
        self, function: Callable[Concatenate[Payload, Parameters], Result], /
    ) -> Action[Payload, Concatenate[Payload, Parameters], Result]: ...

    @overload
    def __call__(self, function: Callable[[], Result], /) -> Action[None, [], Result]: ...
