"""The table that holds every record."""

from aws_cdk import RemovalPolicy
from aws_cdk import aws_dynamodb as dynamodb
from constructs import Construct

from duetime.cdk.function import Function
from duetime.cdk.settings import CloudSettings
from duetime.core.errors import Invalid

# Each index's partition key and sort key.
INDEXES = {"due": ("lane", "dueAt")} | {f"list{n}": (f"list{n}", f"sort{n}") for n in range(3)}
_ITEM_ACTIONS = ("BatchGetItem", "PutItem", "UpdateItem", "DeleteItem")


class Store(Construct):
    def __init__(
        self, scope: Construct, settings: CloudSettings, existing: dynamodb.ITable | None
    ) -> None:
        super().__init__(scope, "Store")
        if existing and settings.warm_writes:
            raise Invalid(
                "warm writes can't be set on a table that the stack doesn't own; "
                "use `aws dynamodb update-table --warm-throughput` on it"
            )
        self.table = existing or self._new_table(settings.warm_writes)

    def grant_read_write(self, function: Function) -> None:
        function.add_environment(DUETIME_TABLE=self.table.table_name)
        function.grant([f"dynamodb:{action}" for action in _ITEM_ACTIONS], [self.table.table_arn])

    def grant_query(self, function: Function) -> None:
        indexes = [f"{self.table.table_arn}/index/{name}" for name in INDEXES]
        function.grant(["dynamodb:Query"], indexes)

    def _new_table(self, warm_writes: int | None) -> dynamodb.ITable:
        warm = dynamodb.WarmThroughput(write_units_per_second=warm_writes) if warm_writes else None
        # The table has no fixed name: it outlives the stack, and would block the stage's next one.
        table = dynamodb.Table(
            self,
            "Table",
            partition_key=_string_key("key"),
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            time_to_live_attribute="expiresAt",
            point_in_time_recovery_specification=dynamodb.PointInTimeRecoverySpecification(
                point_in_time_recovery_enabled=True
            ),
            warm_throughput=warm,
            deletion_protection=True,
            removal_policy=RemovalPolicy.RETAIN,
        )
        for name, (partition, sort) in INDEXES.items():
            table.add_global_secondary_index(
                index_name=name,
                partition_key=_string_key(partition),
                sort_key=_string_key(sort),
                projection_type=dynamodb.ProjectionType.KEYS_ONLY,
                warm_throughput=warm,
            )
        return table


def _string_key(name: str) -> dynamodb.Attribute:
    return dynamodb.Attribute(name=name, type=dynamodb.AttributeType.STRING)
