"""Every route. On AWS each of the three groups has a Lambda function of its own."""

from duetime.api.route import Route
from duetime.service.access import Caller, needs
from duetime.service.usecases import (
    actions,
    bulk,
    callbacks,
    jobs,
    keys,
    operations,
    previews,
    runs,
    schedules,
    submissions,
    tenants,
    usage,
    work_schedules,
    works,
)


@needs("anyone")
def get_openapi(caller: Caller) -> dict[str, object]:
    """This description of the API, without an envelope."""
    from duetime.api.openapi import document  # Slow to load, and seldom asked for.

    return document(ROUTES)


ACTION_ROUTES = (
    Route("GET", "/actions", actions.list_actions),
    Route("PUT", "/actions/<service>/<action>", actions.put_action),
    Route("PATCH", "/actions/<service>/<action>", actions.patch_action),
    Route("GET", "/actions/<service>/<action>", actions.get_action),
    Route("DELETE", "/actions/<service>/<action>", actions.delete_action),
    Route("POST", "/actions/<service>/<action>/pause", actions.pause_action),
    Route("POST", "/actions/<service>/<action>/resume", actions.resume_action),
    Route("POST", "/actions/<service>/<action>/rotate-secret", actions.rotate_secret),
    Route("POST", "/service/<service>/<action>", submissions.call_service),
    Route("POST", "/jobs", submissions.create_job),
    Route("POST", "/jobs/batch", submissions.create_jobs),
    Route("POST", "/jobs/bulk", bulk.change_jobs),
    Route("GET", "/jobs", jobs.list_jobs),
    Route("GET", "/jobs/<job_id>", jobs.get_job),
    Route("PATCH", "/jobs/<job_id>", jobs.patch_job),
    Route("DELETE", "/jobs/<job_id>", jobs.delete_job),
    Route("POST", "/jobs/<job_id>/cancel", jobs.cancel_job),
    Route("POST", "/jobs/<job_id>/retry", jobs.retry_job),
    Route("POST", "/jobs/<job_id>/abort", jobs.abort_job),
    Route("POST", "/callbacks/<tenant_id>/<job_id>/complete", callbacks.complete),
    Route("POST", "/callbacks/<tenant_id>/<job_id>/fail", callbacks.fail),
    Route("POST", "/callbacks/<tenant_id>/<job_id>/heartbeat", callbacks.heartbeat),
)

SCHEDULE_ROUTES = (
    Route("GET", "/schedules", schedules.list_schedules),
    Route("PUT", "/schedules/<schedule_id>", schedules.put_schedule),
    Route("PATCH", "/schedules/<schedule_id>", schedules.patch_schedule),
    Route("GET", "/schedules/<schedule_id>", schedules.get_schedule),
    Route("DELETE", "/schedules/<schedule_id>", schedules.delete_schedule),
    Route("POST", "/schedules/<schedule_id>/pause", schedules.pause_schedule),
    Route("POST", "/schedules/<schedule_id>/resume", schedules.resume_schedule),
    Route("POST", "/schedules/<schedule_id>/run", runs.run_schedule),
    Route("POST", "/schedules/<schedule_id>/backfill", runs.backfill_schedule),
    Route("POST", "/preview", previews.preview),
    Route("GET", "/works", works.list_works),
    Route("PUT", "/works/<work_id>", works.put_work),
    Route("GET", "/works/<work_id>", works.get_work),
    Route("DELETE", "/works/<work_id>", works.delete_work),
    Route("PUT", "/works/<work_id>/schedule", work_schedules.put_work_schedule),
    Route("GET", "/works/<work_id>/schedule", work_schedules.get_work_schedule),
    Route("DELETE", "/works/<work_id>/schedule", work_schedules.cancel_work_schedule),
    Route("POST", "/works/<work_id>/schedule/run", work_schedules.run_work),
)

ADMIN_ROUTES = (
    Route("GET", "/tenants", tenants.list_tenants),
    Route("PUT", "/tenants/<tenant_id>", tenants.put_tenant),
    Route("GET", "/tenants/<tenant_id>", tenants.get_tenant),
    Route("DELETE", "/tenants/<tenant_id>", tenants.delete_tenant),
    Route("GET", "/plans", tenants.list_plans),
    Route("PUT", "/plans/<code>", tenants.put_plan),
    Route("GET", "/plans/<code>", tenants.get_plan),
    Route("GET", "/providers", tenants.list_providers),
    Route("PUT", "/providers/<capability>", tenants.put_providers),
    Route("GET", "/providers/<capability>", tenants.get_providers),
    Route("POST", "/keys", keys.create_key),
    Route("GET", "/keys", keys.list_keys),
    Route("DELETE", "/keys/<key_id>", keys.delete_key),
    Route("GET", "/usage", usage.get_usage),
    Route("GET", "/notifications", operations.list_notifications),
    Route("POST", "/dispatch", operations.dispatch),
    Route("GET", "/metrics", operations.get_metrics),
    Route("GET", "/health", operations.health),
    Route("GET", "/openapi.json", get_openapi),
)

ROUTES: tuple[Route, ...] = ACTION_ROUTES + SCHEDULE_ROUTES + ADMIN_ROUTES
