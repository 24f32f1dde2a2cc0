"""A field that is added to a request model gets an option, with no change to the CLI."""

from typing import Any, Literal

import pytest
import typer
from pydantic import Field
from typer.testing import CliRunner

from duetime.cli.fields import model_options
from duetime.core.models.base import Delay, Request


class Inner(Request):
    lane_count: int | None = None


class Future(Request):
    colour: Literal["red", "green"] = Field("red", description="Its paint.")
    cool_down: Delay | None = None
    labels: list[str] = []
    one_or_more: str | list[str] | None = None
    loud: bool = False
    extra: Any = None
    lanes: Inner | None = None


def run(line):
    app, given = typer.Typer(rich_markup_mode=None), []
    app.command()(model_options(Future)(lambda fields: given.append(fields)))
    return CliRunner().invoke(app, line, catch_exceptions=False).output, given


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("", {}),
        ("--colour green --cool-down 5m", {"colour": "green", "cool_down": "5m"}),
        ("--labels a,b --one-or-more a", {"labels": ["a,b"], "one_or_more": "a"}),
        ("--one-or-more a --one-or-more b", {"one_or_more": ["a", "b"]}),
        ("--no-loud --extra null", {"loud": False, "extra": None}),
        ("--lane-count 3", {"lanes": {"lane_count": 3}}),
    ],
)
def test_an_option_follows_its_fields_type(line, fields):
    assert run(line) == ("", [fields])


def test_its_help_is_the_description_and_the_choices():
    assert "Its paint. One of: red, green." in run("--help")[0]
