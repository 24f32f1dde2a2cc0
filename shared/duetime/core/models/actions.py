"""Actions, and the retry policy that actions, jobs and schedules may each set."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from duetime.core.limits import (
    DAY,
    DEFAULT_ATTEMPTS,
    DEFAULT_BACKOFF,
    DEFAULT_RETRY_SECONDS,
    MAX_ATTEMPTS,
    MAX_CALLBACK_SECONDS,
    MAX_CONCURRENCY,
    MAX_TIMEOUT_SECONDS,
)
from duetime.core.models.base import AnyCase, Delay, FieldError, Label, Request
from duetime.core.models.edits import MergePatch, Versioned
from duetime.core.models.fields import Note
from duetime.core.models.targets import SettableTarget, Target
from duetime.core.rates import checked_rate
from duetime.core.signing_secrets import checked_secret

Completion = Annotated[Literal["response", "callback"], AnyCase]
ActionStatus = Literal["ok", "failing", "paused"]


class Retry(Request):
    """A field left out comes from the next policy out: job or schedule, action, default."""

    max_attempts: int = Field(default=DEFAULT_ATTEMPTS, ge=1, le=MAX_ATTEMPTS)
    delay_seconds: float = Field(default=DEFAULT_RETRY_SECONDS, ge=0, le=86_400)
    backoff: float = Field(default=DEFAULT_BACKOFF, ge=1, le=100)


class Limits(Request):
    """They bind every attempt of the action together, whichever tenant or worker makes it."""

    concurrency: int | None = Field(
        None, ge=1, le=MAX_CONCURRENCY, description="The most attempts under way at once."
    )
    rate: Annotated[str, BeforeValidator(checked_rate)] | None = Field(
        None, description="The most starts in a second, minute or hour, such as 10/s."
    )


class ActionRequest(Request):
    target: SettableTarget
    retry: Retry | None = None
    limits: Limits | None = None
    timeout_seconds: float | None = Field(default=None, gt=0, le=MAX_CALLBACK_SECONDS)
    completion: Completion = "response"
    shared: bool = False
    note: Note | None = Field(default=None, description="Free text, for people.")
    managed_by: Label | None = None

    @model_validator(mode="after")
    def _timeout_fits_completion(self) -> Self:
        if self.completion == "response" and (self.timeout_seconds or 0) > MAX_TIMEOUT_SECONDS:
            raise FieldError(
                "timeoutSeconds",
                f"{self.timeout_seconds:g} is over the limit of {MAX_TIMEOUT_SECONDS}; "
                'for longer work set "completion": "callback"',
            )
        return self


class ActionPatch(MergePatch):
    of = ActionRequest


class RotateRequest(Request):
    overlap: Delay = Field(
        default=DAY, description="How long the old secret signs too: 24h, or 0s to end it now."
    )
    secret: Annotated[str, AfterValidator(checked_secret)] | None = Field(
        default=None, repr=False, description="The new secret, if not a random one: whsec_…"
    )


class ActionView(Versioned):
    """A tenant sees only the name of an action that the operator shares with it."""

    name: str
    shared: bool = False
    target: Target | None = None
    retry: Retry | None = None
    limits: Limits | None = None
    timeout_seconds: float | None = None
    completion: Completion | None = None
    signing_secret: str | None = Field(default=None, repr=False)
    overlap_ends_at: datetime | None = Field(
        default=None, description="Until when an earlier secret signs deliveries too."
    )
    note: str | None = None
    managed_by: str | None = None
    status: ActionStatus | None = None
    status_since: datetime | None = None
    last_error: str | None = None
    updated_at: datetime | None = None
    spec: dict[str, Any] = Field(
        {}, description="The settings that differ from the defaults, apart from the target."
    )
