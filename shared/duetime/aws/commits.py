"""Commits on DynamoDB, and telling a lost race from every other way in which one can fail."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from botocore.exceptions import BotoCoreError, ClientError

from duetime.aws.calls import code_of, in_parallel, tries, unavailable
from duetime.aws.items import key_of, stored_in, to_item
from duetime.core.errors import Unavailable
from duetime.service.ports import Clock, Write

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

Commit = Sequence[Write]
Verdict = bool | Unavailable

# Nothing was written, and the SDK doesn't try again by itself.
_PASSING = {
    "TransactionConflictException",
    "TransactionConflict",
    "ThrottlingError",
    "ProvisionedThroughputExceeded",
}
_LOST = {"ConditionalCheckFailedException", "ConditionalCheckFailed"}


class Committer:
    def __init__(self, client: "DynamoDBClient", table: str, shards: int, clock: Clock) -> None:
        self._client = client
        self._table = table
        self._shards = shards
        self._clock = clock

    def __call__(self, commits: Sequence[Commit]) -> list[Verdict]:
        """A commit that builds on one that failed is not sent, as DynamoDB bills a refusal too."""
        verdicts: dict[int, Verdict] = {}
        # The keys and versions that failed commits would have written.
        unwritten: dict[tuple[str, int | None], Verdict] = {}

        def commit(writes: Commit) -> Verdict:
            for key, expected, _ in writes:
                if (key, expected) in unwritten:
                    return unwritten[key, expected]
            return self._commit(writes)

        for wave in _waves(commits):
            for i, verdict in zip(
                wave, in_parallel(commit, [commits[i] for i in wave]), strict=True
            ):
                verdicts[i] = verdict
                if verdict is not True:
                    unwritten |= {(w.key, w.row.version): verdict for w in commits[i] if w.row}
        return [verdicts[i] for i in range(len(commits))]

    def _commit(self, writes: Commit) -> Verdict:
        resent, causes = False, set[str]()
        for _ in tries(self._clock):
            try:
                self._send(writes)
                return True
            except BotoCoreError as error:
                return unavailable(code_of(error))
            except ClientError as error:
                resent |= error.response["ResponseMetadata"]["RetryAttempts"] > 0
                reasons = error.response.get("CancellationReasons", ())
                causes = {reason["Code"] for reason in reasons} - {"None"} or {code_of(error)}
                if causes & _LOST:
                    # A transaction's token makes AWS itself recognise a repeat.
                    return resent and len(writes) == 1 and _after_repeat(writes[0], error.response)
                if not causes <= _PASSING:
                    break
        return unavailable(", ".join(sorted(causes)))

    def _send(self, writes: Commit) -> None:
        """A transaction costs double, so a lone write goes without one."""
        if len(writes) > 1:
            actions: Any = [{"Put" if w.row else "Delete": self._request(w)} for w in writes]
            self._client.transact_write_items(TransactItems=actions)
        else:
            send = self._client.put_item if writes[0].row else self._client.delete_item
            send(**self._request(writes[0]), ReturnValuesOnConditionCheckFailure="ALL_OLD")

    def _request(self, write: Write) -> dict[str, Any]:
        key, expected, row = write
        request: dict[str, Any] = {"TableName": self._table}
        request |= {"Item": to_item(key, row, self._shards)} if row else {"Key": key_of(key)}
        if expected is None:
            return request | {"ConditionExpression": "attribute_not_exists(version)"}
        return request | {
            "ConditionExpression": "version = :version",
            "ExpressionAttributeValues": {":version": {"N": str(expected)}},
        }


def _after_repeat(write: Write, refusal: Any) -> Verdict:
    """The SDK sent the write more than once, so it may have lost its race to itself."""
    found = stored_in(refusal["Item"])[0] if "Item" in refusal else None
    if found == (write.row.version if write.row else None):
        return True
    # A rival may have written after our first try took effect. Deciding anew could double a job.
    return unavailable("a write's outcome is unknown")


def _waves(commits: Sequence[Commit]) -> list[list[int]]:
    """Each commit goes in the first wave after those that share a key with it."""
    waves: list[list[int]] = []
    free_from: dict[str, int] = {}
    for i, writes in enumerate(commits):
        wave = max(free_from.get(write.key, 0) for write in writes)
        free_from.update((write.key, wave + 1) for write in writes)
        if wave == len(waves):
            waves.append([])
        waves[wave].append(i)
    return waves
