"""What a target is sent for a payload, and which payloads it can't be sent."""

from duetime.core.limits import MAX_PAYLOAD_BYTES
from duetime.core.payloads import encode_payload
from duetime.core.records.actions import Target

_ENVELOPE_BYTES = 2048


def payload_for(target: Target, value: object, field: str = "payload") -> bytes:
    """The payload's JSON text. It is refused if the target can't be sent it."""
    return encode_payload(value, field, payload_limit(target))


def payload_limit(target: Target) -> int:
    """Step Functions takes 256 KB in all, and the envelope needs room in that."""
    tight = target.type == "stepfunctions"
    return MAX_PAYLOAD_BYTES - _ENVELOPE_BYTES if tight else MAX_PAYLOAD_BYTES
