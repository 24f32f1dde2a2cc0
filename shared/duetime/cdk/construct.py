"""One installation of Duetime: its five functions, and what each of them may use."""

from collections.abc import Sequence
from functools import partial

from aws_cdk import Names, Stack
from aws_cdk import aws_apigatewayv2 as apigateway
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_secretsmanager as secretsmanager
from aws_cdk import aws_sns as sns
from constructs import Construct

from duetime.api.routes import ACTION_ROUTES, SCHEDULE_ROUTES
from duetime.cdk import bundle
from duetime.cdk.alarms import Alarms
from duetime.cdk.dashboard import Dashboard
from duetime.cdk.delivery import DISPATCH_SECONDS, WORKER_SECONDS, Delivery
from duetime.cdk.function import Function
from duetime.cdk.gateway import Gateway
from duetime.cdk.metrics import Metrics
from duetime.cdk.network import Network
from duetime.cdk.settings import MAX_STAGE_LENGTH, CloudSettings
from duetime.cdk.store import Store
from duetime.cdk.targets import Target, Targets
from duetime.cdk.timers import Timers
from duetime.core.errors import Invalid

# API Gateway gives up after 30.
_API_SECONDS = 29


class Duetime(Construct):
    """A whole installation: the HTTP API and console, the table, the dispatcher and the workers.

    `stage` names the resources, as duetime-STAGE-…, and defaults to a name made from the stack's
    and this construct's. It, like `id`, must not change after the first deploy. `targets` are what
    actions may deliver to besides URLs. With `vpc`, the functions run there, and the operator's
    actions may reach private addresses. `domain` serves the API under that name. `table` is a
    restored or retained table, used in place of a new one.

    The other arguments are the settings in docs/aws.md, and None leaves one at its default.
    """

    url: str
    key: secretsmanager.ISecret
    table: dynamodb.ITable
    alarm_topic: sns.ITopic
    api: apigateway.IHttpApi
    worker_role: iam.IRole
    dashboard_url: str

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        stage: str | None = None,
        targets: Sequence[Target] = (),
        vpc: ec2.IVpc | None = None,
        vpc_subnets: ec2.SubnetSelection | None = None,
        domain: apigateway.IDomainName | None = None,
        table: dynamodb.ITable | None = None,
        alarm_email: str | None = None,
        max_workers: int | None = None,
        api_rate: int | None = None,
        api_burst: int | None = None,
        warm_writes: int | None = None,
        shards: int | None = None,
        public_url: str | None = None,
        retention_days: int | None = None,
        schedules_enabled: bool | None = None,
        tick_minutes: int | None = None,
        max_batch: int | None = None,
        max_failures: int | None = None,
    ) -> None:
        super().__init__(scope, id)
        settings = CloudSettings.from_arguments(
            stage=self._default_stage() if stage is None else stage,
            alarm_email=alarm_email,
            max_workers=max_workers,
            api_rate=api_rate,
            api_burst=api_burst,
            warm_writes=warm_writes,
            shards=shards,
            public_url=public_url,
            retention_days=retention_days,
            schedules_enabled=schedules_enabled,
            tick_minutes=tick_minutes,
            max_batch=max_batch,
            max_failures=max_failures,
        )
        self._claim_name(settings)
        if vpc_subnets and not vpc:
            raise Invalid("vpc_subnets: give vpc too")
        if isinstance(targets, str):
            raise Invalid("targets: give a list, even of one ARN")
        network = self._network = Network(self, vpc, vpc_subnets) if vpc else None

        function = partial(Function, self, settings, bundle.code_for(Stack.of(self)), network)
        action_api = function("action_api", "Serves actions, jobs and callbacks", _API_SECONDS)
        schedule_api = function("schedule_api", "Serves schedules and works", _API_SECONDS)
        admin_api = function("admin_api", "Serves accounts, usage and the console", _API_SECONDS)
        dispatch = function("dispatch", "Queues what is nearly due", DISPATCH_SECONDS)
        # A worker queues wake-ups for the next one. Lambda would take that for an endless loop.
        worker = function("worker", "Delivers jobs", WORKER_SECONDS, recursive=True)
        functions = [action_api, schedule_api, admin_api, dispatch, worker]

        store = Store(self, settings, table)
        delivery = Delivery(self, settings, worker, dispatch)
        gateway = Gateway(self, settings, domain)
        gateway.add_routes(action_api, ACTION_ROUTES)
        gateway.add_routes(schedule_api, SCHEDULE_ROUTES)
        gateway.add_default_route(admin_api)
        timers = Timers(self, settings, dispatch, delivery.entries)

        for each in functions:
            each.add_environment(DUETIME_PUBLIC_URL=gateway.url)
            store.grant_read_write(each)
            delivery.grant_send(each)
            store.grant_query(each)
        # The worker is updated first. An old one would drop its wake-ups for any record that a new
        # function had written in a new format, and a frequent schedule would miss occurrences.
        for each in (action_api, schedule_api, admin_api, dispatch):
            each.function.node.add_dependency(worker.function.node.find_child("Resource"))
        # The console, which admin_api serves, makes jobs and actions too.
        for each in (action_api, admin_api):
            timers.grant_schedule(each)
        timers.grant_unschedule(worker)
        self._targets = Targets(worker, [action_api, admin_api])
        for target in targets:
            self.add_target(target)
        if network:
            network.require_access(lambda: self._targets.services)

        metrics = Metrics(settings, functions, gateway, delivery, store)
        alarms = Alarms(self, settings, metrics)
        dashboard = Dashboard(self, settings, metrics, alarms.all)

        self.url = gateway.url
        self.key = gateway.key
        self.api = gateway.api
        self.table = store.table
        self.alarm_topic = alarms.topic
        self.worker_role = worker.role
        self.dashboard_url = dashboard.url

    def add_target(self, target: Target) -> None:
        """Lets actions deliver to this function, queue, state machine or bus."""
        self._targets.add(target)

    def grant_use(self, function: lambda_.Function) -> None:
        """Gives a function DUETIME_URL, DUETIME_KEY_SECRET_ARN and the right to read that key."""
        function.add_environment("DUETIME_URL", self.url)
        function.add_environment("DUETIME_KEY_SECRET_ARN", self.key.secret_arn)
        self.key.grant_read(function)

    @property
    def connections(self) -> ec2.Connections:
        """The functions' security group, for the rules that let them in to your services."""
        if not self._network:
            raise Invalid("connections: this Duetime is in no VPC; give it vpc")
        return self._network.security_group.connections

    def _default_stage(self) -> str:
        return Names.unique_resource_name(self, max_length=MAX_STAGE_LENGTH, separator="-")

    def _claim_name(self, settings: CloudSettings) -> None:
        """Two installations with one name would synthesize, and then fail halfway into a deploy."""
        stack = Stack.of(self)
        marker = f"{settings.name} is taken"
        if stack.node.try_find_child(marker):
            raise Invalid(f"stage: this stack already has a Duetime of the stage {settings.stage}")
        Construct(stack, marker)
