"""Fields that several kinds of record share: tags, a note, and how late a job may start."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from duetime.core.errors import shown
from duetime.core.limits import MAX_NOTE_LENGTH, MAX_TAG_LENGTH, MAX_TAGS, SECOND
from duetime.core.models.base import Delay


def _trimmed(text: object) -> object:
    return text.strip() if isinstance(text, str) else text


def _within_tag_limit(tags: object) -> object:
    if isinstance(tags, list | tuple) and len(tags) > MAX_TAGS:
        raise ValueError(f"{len(tags):,} tags are over the limit of {MAX_TAGS}")
    return list(tags) if isinstance(tags, tuple) else tags


def _a_second_or_more(ms: int) -> int:
    if ms < SECOND:
        raise ValueError(f"{shown(ms)} ms is too short for a job to start; give 1s or more")
    return ms


Tag = Annotated[str, Field(min_length=1, max_length=MAX_TAG_LENGTH), BeforeValidator(_trimmed)]
Tags = Annotated[
    list[Tag],
    BeforeValidator(_within_tag_limit),
    AfterValidator(lambda tags: list(dict.fromkeys(tags))),
]
Note = Annotated[str, Field(max_length=MAX_NOTE_LENGTH)]
ExpireAfter = Annotated[Delay, AfterValidator(_a_second_or_more)]
