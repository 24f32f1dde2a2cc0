"""An installation's settings, under their names in the environment and the CDK context."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from duetime.core.limits import DAY, MAX_FAILURES_BEFORE_PAUSE
from duetime.core.models.base import parse
from duetime.core.models.targets import checked_url

BaseUrl = Annotated[str, AfterValidator(lambda url: checked_url(url).rstrip("/"))]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True)

    schedules_enabled: bool = Field(default=True, validation_alias="SCHEDULED_UPDATES_ENABLED")
    tick_minutes: int = Field(
        default=1, ge=1, le=10, validation_alias="SCHEDULED_UPDATES_DISPATCH_INTERVAL_MINUTES"
    )
    max_batch: int = Field(
        default=25, ge=1, le=1000, validation_alias="SCHEDULED_UPDATES_MAX_BATCH"
    )
    max_failures: int = Field(
        default=3,
        ge=1,
        le=MAX_FAILURES_BEFORE_PAUSE,
        validation_alias="SCHEDULED_UPDATES_MAX_FAILURE_BEFORE_PAUSE",
    )
    public_url: BaseUrl | None = Field(default=None, validation_alias="DUETIME_PUBLIC_URL")
    retention_days: int = Field(
        default=30, ge=1, le=36_500, validation_alias="DUETIME_RETENTION_DAYS"
    )

    @classmethod
    def read(cls, source: Mapping[str, object]) -> Self:
        """From the environment or a CDK context. A blank value counts as unset."""
        names = (str(field.validation_alias) for field in cls.model_fields.values())
        given = {name: str(source[name]).strip() for name in names if name in source}
        return parse(cls, {name: value for name, value in given.items() if value})

    @property
    def grace_seconds(self) -> int:
        return max(300, self.tick_minutes * 60 + 120)

    @property
    def retention(self) -> int:
        return self.retention_days * DAY
