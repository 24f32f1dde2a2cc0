"""What makes an edit safe: a patch that names only what it changes, and the ETag of a reply."""

from typing import Any, ClassVar

from pydantic import Field, RootModel

from duetime.core.models.base import Reply, Request


class MergePatch(RootModel[dict[str, Any]]):
    """A JSON merge patch (RFC 7396). Its fields are checked once it is merged."""

    # The request that states the whole record.
    of: ClassVar[type[Request]]


class Versioned(Reply):
    etag: str | None = Field(
        default=None, description="Changes when the settings do. Send it back as If-Match."
    )

    @property
    def http_headers(self) -> dict[str, str]:
        return {"ETag": self.etag} if self.etag else {}
