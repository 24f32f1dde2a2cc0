"""What an operator sees in CloudWatch: a dashboard, and saved Logs Insights queries."""

from collections.abc import Sequence

from aws_cdk import Aws, Duration
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_logs as logs
from constructs import Construct

from duetime.cdk.metrics import Metrics
from duetime.cdk.settings import CloudSettings

_CLOUDWATCH = "https://console.aws.amazon.com/cloudwatch/home"
_FUNCTION_QUERIES = {
    "job-story": (
        "fields @timestamp, status, attempt, outcome, http_status, action, schedule_id, tenant_id",
        'filter job_id = "PASTE THE JOB ID HERE"',
        "sort @timestamp asc",
    ),
    "failures-by-action": (
        'filter status = "failed" or (status = "pending" and outcome in ["failed", "stuck"])',
        "stats count(*) as failures by tenant_id, action, status, http_status",
        "sort failures desc",
    ),
    "errors": (
        "fields @timestamp, @log, @message",
        "filter @message like /WARNING|ERROR|Status: (timeout|error)/",
        "sort @timestamp desc",
    ),
}
_ACCESS_QUERIES = {
    "api-errors": (
        "fields @timestamp, status, method, path, error, request_id",
        "filter status like /^(5|429)/",
        "sort @timestamp desc",
    ),
}


class Dashboard(Construct):
    def __init__(
        self,
        scope: Construct,
        settings: CloudSettings,
        metrics: Metrics,
        alarms: Sequence[cloudwatch.Alarm],
    ) -> None:
        super().__init__(scope, "Dashboard")
        graphs = [
            cloudwatch.GraphWidget(title=title, left=lines, width=8)
            for title, lines in _graphs(metrics).items()
        ]
        status = cloudwatch.AlarmStatusWidget(title="Alarms", alarms=alarms, width=24, height=3)
        # Dashboards are shared by all regions of an account.
        title = f"{settings.name}-{Aws.REGION}"
        self.url = f"{_CLOUDWATCH}?region={Aws.REGION}#dashboards:name={title}"
        cloudwatch.Dashboard(
            self,
            "Dashboard",
            dashboard_name=title,
            default_interval=Duration.hours(6),
            widgets=[[status], graphs],
        )
        for queries, groups in (
            (_FUNCTION_QUERIES, [function.logs for function in metrics.functions]),
            (_ACCESS_QUERIES, [metrics.gateway.logs]),
        ):
            for name, lines in queries.items():
                logs.CfnQueryDefinition(
                    self,
                    name,
                    name=f"{settings.name}/{name}",
                    query_string="\n| ".join(lines),
                    log_group_names=[group.log_group_name for group in groups],
                )


def _graphs(metrics: Metrics) -> dict[str, list[cloudwatch.Metric]]:
    custom, api = metrics.custom, metrics.api
    queue, overflow = metrics.delivery.queue, metrics.delivery.overflow
    return {
        "Lateness (ms)": [custom("LatenessMilliseconds", s) for s in ("p50", "p99", "Maximum")],
        "Jobs": [custom("JobsSucceeded"), custom("JobsFailed"), custom("JobsSkipped")],
        "Attempts": [custom(f"Attempts{how}") for how in ("Succeeded", "Failed", "Throttled")],
        "Deliveries in flight, in one worker": [custom("DeliveriesInFlight", "Maximum")],
        "Actions that began to fail": [custom("ActionsFailing")],
        "Missed occurrences": [custom("OccurrencesMissed")],
        "Backlog age (s)": [custom("BacklogAgeSeconds", "Maximum")],
        "Ticks": [custom("Ticks")],
        "Paused or set aside": [custom("AutomaticPauses"), custom("UnreadableRecords")],
        "Wake-ups": [
            queue.metric_approximate_number_of_messages_visible(label="waiting for a worker"),
            overflow.metric_approximate_number_of_messages_visible(label="in the overflow queue"),
            queue.metric_approximate_number_of_messages_delayed(label="not yet due"),
            metrics.dead_letters(),
        ],
        "Table throttles": metrics.table_throttles(),
        "API requests": [api("Count"), api("4xx"), api("5xx")],
        "API latency (ms)": [api("Latency", "p50"), api("Latency", "p99")],
        "Function errors": metrics.by_function("Errors"),
        "Function throttles": metrics.by_function("Throttles"),
        "Function concurrency": metrics.by_function("ConcurrentExecutions", "Maximum"),
    }
