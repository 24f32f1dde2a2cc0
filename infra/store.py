"""The table that holds every record."""

from aws_cdk import RemovalPolicy
from aws_cdk import aws_dynamodb as dynamodb
from constructs import Construct

from infra.context import Deployment
from infra.function import Function

_INDEXES = {"due": ("lane", "dueAt")} | {f"list{n}": (f"list{n}", f"sort{n}") for n in range(3)}
_ITEM_ACTIONS = ("BatchGetItem", "PutItem", "UpdateItem", "DeleteItem")


class Store(Construct):
    def __init__(self, scope: Construct, deployment: Deployment) -> None:
        super().__init__(scope, "Store")
        self.table = (
            dynamodb.Table.from_table_name(self, "Restored", deployment.table)
            if deployment.table
            else self._new_table()
        )

    def let_change(self, function: Function) -> None:
        function.tell(DUETIME_TABLE=self.table.table_name)
        function.allow([f"dynamodb:{action}" for action in _ITEM_ACTIONS], [self.table.table_arn])

    def let_query(self, function: Function) -> None:
        indexes = [f"{self.table.table_arn}/index/{name}" for name in _INDEXES]
        function.allow(["dynamodb:Query"], indexes)

    def _new_table(self) -> dynamodb.ITable:
        # It outlives the stack, so a fixed name would block the next stack of this stage.
        table = dynamodb.Table(
            self,
            "Table",
            partition_key=_text("key"),
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            time_to_live_attribute="expiresAt",
            point_in_time_recovery_specification=dynamodb.PointInTimeRecoverySpecification(
                point_in_time_recovery_enabled=True
            ),
            deletion_protection=True,
            removal_policy=RemovalPolicy.RETAIN,
        )
        for name, (partition, sort) in _INDEXES.items():
            table.add_global_secondary_index(
                index_name=name,
                partition_key=_text(partition),
                sort_key=_text(sort),
                projection_type=dynamodb.ProjectionType.KEYS_ONLY,
            )
        return table


def _text(name: str) -> dynamodb.Attribute:
    return dynamodb.Attribute(name=name, type=dynamodb.AttributeType.STRING)
