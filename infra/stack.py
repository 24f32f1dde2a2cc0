"""One stage of Duetime: its five functions, and what each of them may touch."""

from functools import partial

from aws_cdk import CfnOutput, Stack
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from duetime.api.routes import ACTION_ROUTES, SCHEDULE_ROUTES
from infra.alarms import Alarms
from infra.context import Deployment
from infra.dashboard import Dashboard
from infra.delivery import WORKER_SECONDS, Delivery
from infra.function import Function
from infra.gateway import Gateway
from infra.metrics import Metrics
from infra.store import Store
from infra.timers import Timers

# API Gateway gives up after 30.
_API_SECONDS = 29


class DuetimeStack(Stack):
    def __init__(self, scope: Construct, deployment: Deployment, code: lambda_.Code) -> None:
        super().__init__(scope, deployment.name, description="Duetime, a scheduler")
        function = partial(Function, self, deployment=deployment, code=code, seconds=_API_SECONDS)
        action_api = function("action_api", description="Serves actions, jobs and callbacks")
        schedule_api = function("schedule_api", description="Serves schedules and works")
        admin_api = function("admin_api", description="Serves accounts, usage and the console")
        dispatch = function("dispatch", description="Queues what is nearly due", seconds=120)
        worker = function("worker", description="Delivers jobs", seconds=WORKER_SECONDS)
        functions = [action_api, schedule_api, admin_api, dispatch, worker]

        store = Store(self, deployment)
        delivery = Delivery(self, deployment, worker)
        gateway = Gateway(self, deployment)
        gateway.serve(action_api, ACTION_ROUTES)
        gateway.serve(schedule_api, SCHEDULE_ROUTES)
        gateway.serve_the_rest(admin_api)
        timers = Timers(self, deployment, dispatch)

        url = deployment.public_url or gateway.api.api_endpoint
        for each in functions:
            each.tell(DUETIME_PUBLIC_URL=url)
            store.let_change(each)
            delivery.let_send(each)
        for each in (action_api, schedule_api, admin_api, dispatch):
            store.let_query(each)
        # The console makes jobs and actions too.
        for each in (action_api, admin_api):
            timers.let_schedule(each)
            each.tell(DUETIME_TARGET_ARNS=",".join(target.arn for target in deployment.targets))

        metrics = Metrics(deployment, functions, gateway, delivery)
        alarms = Alarms(self, deployment, metrics)
        dashboard = Dashboard(self, deployment, metrics, alarms.all)
        self._print(
            ApiUrl=gateway.api.api_endpoint,
            ConsoleUrl=f"{url}/console",
            OperatorKeyCommand=gateway.key_command,
            OperatorKeyArn=gateway.key.secret_arn,
            DashboardUrl=dashboard.url,
            AlarmTopicArn=alarms.topic.topic_arn,
            TableName=store.table.table_name,
            WorkerRoleArn=worker.role.role_arn,
        )

    def _print(self, **outputs: str) -> None:
        for name, value in outputs.items():
            CfnOutput(self, name, value=value)
