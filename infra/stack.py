"""One stage's stack: the Duetime construct, and the outputs that a deploy prints."""

from aws_cdk import Aws, CfnOutput, Stack
from aws_cdk import aws_dynamodb as dynamodb
from constructs import Construct

from duetime.cdk import Duetime
from infra.context import Deployment


class DuetimeStack(Stack):
    def __init__(self, scope: Construct, deployment: Deployment) -> None:
        super().__init__(scope, deployment.name, description="Duetime, a scheduler")
        arguments = deployment.model_dump()
        if deployment.table:
            arguments["table"] = dynamodb.Table.from_table_name(self, "Restored", deployment.table)
        # CDK leaves the id "Default" out of logical ids. Any other id would change them all, and
        # CloudFormation would then replace the table, the key and the API of a deployed stack.
        duetime = Duetime(self, "Default", **arguments)
        outputs = {
            "ApiUrl": duetime.api.api_endpoint,
            "ConsoleUrl": f"{duetime.url}/console",
            "OperatorKeyCommand": (
                f"aws secretsmanager get-secret-value --region {Aws.REGION} "
                f"--secret-id {duetime.key.secret_arn} --query SecretString --output text"
            ),
            "OperatorKeyArn": duetime.key.secret_arn,
            "DashboardUrl": duetime.dashboard_url,
            "AlarmTopicArn": duetime.alarm_topic.topic_arn,
            "TableName": duetime.table.table_name,
            "WorkerRoleArn": duetime.worker_role.role_arn,
        }
        for name, value in outputs.items():
            CfnOutput(self, name, value=value)
