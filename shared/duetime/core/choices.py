"""The statuses, policies and kinds that stored records share with requests and replies."""

from typing import Literal

JobStatus = Literal["pending", "running", "succeeded", "failed", "cancelled", "skipped"]
Origin = Literal["request", "occurrence", "manual", "catch-up", "backfill", "notification"]
AttemptOutcome = Literal["running", "succeeded", "failed", "stuck", "interrupted", "aborted"]
Hold = Literal["queued", "paused"]
WaitingFor = Literal["resume", "throttle", "concurrency", "rate", "capacity"]

BillingMode = Literal["subscription", "usage"]
Missed = Literal["once", "all", "skip", "delay"]
Overlap = Literal["allow", "skip", "wait", "queue", "replace"]
ScheduleStatus = Literal["active", "paused", "completed", "cancelled"]

Role = Literal["viewer", "editor", "manager", "owner"]
NotificationKind = Literal[
    "schedule_paused",
    "job_failed",
    "occurrences_missed",
    "overlap_skipped",
    "action_failing",
    "action_recovered",
]
