"""Keeping, reading and discarding users' JSON."""

from msgspec import Raw
from pydantic_core import from_json

from duetime.core.ids import random_id
from duetime.core.limits import DAY, MAX_CALLBACK_SECONDS, SECOND
from duetime.core.records.documents import MAX_INLINE_BYTES, Blob, BlobTombstone, Document
from duetime.service.change import Change

# A job that has started may still show a payload that its schedule has since dropped. This is the
# longest that it runs without being saved.
_LONGEST_RUN = MAX_CALLBACK_SECONDS * SECOND + DAY


def keep(change: Change, tenant: str, json: bytes) -> Document:
    if len(json) <= MAX_INLINE_BYTES:
        return Document(Raw(json))
    return Document(blob=change.put(Blob(tenant=tenant, id=random_id(), json=Raw(json))).id)


def text_of(change: Change, tenant: str, document: Document | None) -> bytes:
    if not document or not document.blob:
        return bytes(document.json) if document else b"null"
    if blob := change.get(Blob, tenant, document.blob):
        return bytes(blob.json)
    # Not a refusal, so the change is decided again: a rival may have just replaced the document.
    raise LookupError(f"the blob {document.blob} is missing")


def value_of(change: Change, tenant: str, document: Document | None) -> object:
    kept = is_kept(change, tenant, document)
    return from_json(text_of(change, tenant, document)) if kept else None


def is_kept(change: Change, tenant: str, document: Document | None) -> bool:
    return bool(document and (not document.blob or change.get(Blob, tenant, document.blob)))


def blob_keys(tenant: str, *documents: Document | None) -> list[str]:
    return [Blob.key_of(tenant, each.blob) for each in documents if each and each.blob]


def discard(change: Change, tenant: str, document: Document | None, margin: int = 0) -> None:
    """Has the document removed once the jobs that show it have expired."""
    if document and document.blob:
        remove_at = change.now + change.settings.retention + margin
        change.put(BlobTombstone(tenant=tenant, id=document.blob, remove_at=remove_at))


def discard_schedule_payload(change: Change, tenant: str, document: Document, used: bool) -> None:
    """A payload that no job has started with is shown nowhere, so it goes at once."""
    if used:
        discard(change, tenant, document, _LONGEST_RUN)
    else:
        erase(change, tenant, document)


def erase(change: Change, tenant: str, document: Document | None) -> None:
    if document and document.blob:
        change.delete(Blob.key_of(tenant, document.blob))
        if change.exists(tombstone := BlobTombstone.key_of(tenant, document.blob)):
            change.delete(tombstone)


def extend_retention(change: Change, tenant: str, document: Document | None) -> None:
    """For a job that goes on with a payload that its schedule has discarded."""
    if document and document.blob and change.get(BlobTombstone, tenant, document.blob):
        discard(change, tenant, document, _LONGEST_RUN)


def cancel_cleanup(change: Change, tenant: str, document: Document | None) -> None:
    if document and document.blob and change.get(BlobTombstone, tenant, document.blob):
        change.delete(BlobTombstone.key_of(tenant, document.blob))


def remove(change: Change, tombstone: BlobTombstone) -> None:
    change.delete(tombstone.key)
    change.delete(Blob.key_of(tombstone.tenant, tombstone.id))
