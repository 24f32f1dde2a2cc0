"""The template's resources on plain moto, reached through botocore as AWS itself would be."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import boto3
from moto import mock_aws

from tests.worlds.world import OPERATOR_KEY

_TABLE = ("KeySchema", "AttributeDefinitions", "GlobalSecondaryIndexes", "BillingMode")


@contextmanager
def on_moto(stack):
    """Gives the settings that differ from the template's. moto is not atomic across threads."""
    config = {"core": {"reset_boto3_session": False}}
    with mock_aws(config=config), patch("duetime.aws.calls._pool", ThreadPoolExecutor(1)):
        table = stack.one("DynamoDB::Table")
        definition = {name: table[name] for name in _TABLE}
        boto3.client("dynamodb").create_table(TableName=table["Ref"], **definition)
        for queue in stack.all("SQS::Queue"):
            boto3.client("sqs").create_queue(QueueName=queue["QueueName"])
        group = stack.one("Scheduler::ScheduleGroup")
        boto3.client("scheduler").create_schedule_group(Name=group["Name"])
        secret = boto3.client("secretsmanager").create_secret(Name="key", SecretString=OPERATOR_KEY)
        yield {"DUETIME_KEY_SECRET_ARN": secret["ARN"]}
