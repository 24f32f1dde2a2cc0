"""Every refusal, with the HTTP status and code that it is reported under."""

import re
import reprlib

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80
_brief.maxlevel = 2
# The secret end of an API key or a signing secret, pasted where an id belongs.
_SECRET = re.compile(r"\b(dt_[A-Za-z0-9]{16}_|dt_|whsec_)[A-Za-z0-9+/=]{32,}")


def shown(value: object) -> str:
    """A user's value as it goes into a message: quoted, escaped and short."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return _brief.repr(_SECRET.sub(r"\1[hidden]", value) if isinstance(value, str) else value)


class DuetimeError(Exception):
    status = 500
    code = "INTERNAL_ERROR"

    def __init__(self, message: str, *, field: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field
        self.code = code or self.code


class NonRetryable(Exception):
    """Raised by a Python handler to fail its job at once, with no further attempts."""


class Invalid(DuetimeError):
    status, code = 400, "INVALID_REQUEST"


class Unauthorized(DuetimeError):
    status, code = 401, "UNAUTHORIZED"


class Forbidden(DuetimeError):
    status, code = 403, "FORBIDDEN"


class NotFound(DuetimeError):
    status, code = 404, "NOT_FOUND"


class Conflict(DuetimeError):
    status, code = 409, "CONFLICT"


class Changed(DuetimeError):
    """The record is no longer the one that `If-Match` names."""

    status, code = 412, "CHANGED"


class TooLarge(DuetimeError):
    status, code = 413, "TOO_LARGE"


class Unavailable(DuetimeError):
    """The store can't serve just now. The same request may work later."""

    status, code = 503, "UNAVAILABLE"


class Contended(DuetimeError):
    """One change kept losing its race. Unlike an outage, this says nothing about other changes."""

    status, code = 503, "CONTENDED"


# The failures after which the same change can simply be tried again.
TRANSIENT = Unavailable, Contended


class Unreadable(DuetimeError):
    """Stored data is damaged, or was written by a newer release."""

    status, code = 503, "UNREADABLE"
