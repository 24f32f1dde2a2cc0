"""A use case's reply that is sent as it is, without the JSON envelope."""

from typing import NamedTuple


class Text(NamedTuple):
    body: str
    content_type: str = "text/plain; charset=utf-8"
