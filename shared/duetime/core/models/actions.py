"""Actions, and the retry policy that actions, jobs and schedules may each set."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from duetime.core.limits import MAX_ATTEMPTS, MAX_CALLBACK_SECONDS, MAX_TIMEOUT_SECONDS
from duetime.core.models.base import AnyCase, FieldError, Label, Reply, Request
from duetime.core.models.targets import SettableTarget, Target

Completion = Annotated[Literal["response", "callback"], AnyCase]


class Retry(Request):
    """A field left out comes from the next policy out: job or schedule, action, default."""

    max_attempts: int = Field(default=8, ge=1, le=MAX_ATTEMPTS)
    delay_seconds: float = Field(default=10, ge=0, le=86_400)
    backoff: float = Field(default=4, ge=1, le=100)

    def over(self, outer: "Retry | None") -> "Retry":
        own = {name: getattr(self, name) for name in self.model_fields_set}
        return outer.model_copy(update=own) if outer else self


class ActionTerms(Request):
    target: Target
    retry: Retry | None = None
    timeout_seconds: float | None = Field(default=None, gt=0, le=MAX_CALLBACK_SECONDS)
    completion: Completion = "response"
    shared: bool = False
    managed_by: Label | None = None

    @model_validator(mode="after")
    def _timeout_fits_completion(self) -> Self:
        if self.completion == "response" and self.timeout > MAX_TIMEOUT_SECONDS:
            raise FieldError(
                "timeoutSeconds",
                f"{self.timeout:g} is over the limit of {MAX_TIMEOUT_SECONDS}; "
                'for longer work set "completion": "callback"',
            )
        return self

    @property
    def timeout(self) -> float:
        return self.timeout_seconds or (3600 if self.completion == "callback" else 30)


class ActionRequest(ActionTerms):
    target: SettableTarget


class ActionView(Reply):
    """A tenant sees only the name of an action that the operator shares with it."""

    name: str
    shared: bool = False
    target: Target | None = None
    retry: Retry | None = None
    timeout_seconds: float | None = None
    completion: Completion | None = None
    signing_secret: str | None = Field(default=None, repr=False)
    managed_by: str | None = None
    updated_at: datetime | None = None
