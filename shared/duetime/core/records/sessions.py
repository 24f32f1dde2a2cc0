"""A browser's sign-in to the console."""

from duetime.core.records.base import DEFAULT_TENANT, Record


class Session(Record, frozen=True, kw_only=True):
    """Its id is a keyed hash of the token, so the store holds nothing that signs anyone in."""

    kind = "session"

    # The API key that it stands for. None is the operator's.
    key_id: str | None = None
    acting_in: str = DEFAULT_TENANT
    # A link's token opens no page. It is traded, once, for a token that does.
    link: bool = False
