"""Notifications: stored with their cause, folded in a flood, and delivered as ordinary jobs."""

from msgspec import Raw
from msgspec.structs import replace

from duetime.core import ids
from duetime.core.choices import NotificationKind
from duetime.core.limits import DAY, HOUR
from duetime.core.models.reports import NotificationView
from duetime.core.records.documents import Document
from duetime.core.records.jobs import Job
from duetime.core.records.reports import Notification, Tally
from duetime.core.records.schedules import work_of
from duetime.core.times import to_datetime
from duetime.service.change import Change
from duetime.service.lookups import tenant_of

# In each hour and for each type, this many schedules or actions get a notification of their own.
MAX_SUBJECTS = 20
# Counting stops here, so that a flood doesn't make one record hot.
MAX_COUNT = 100


def notify(
    change: Change,
    tenant: str,
    id: str,
    kind: NotificationKind,
    message: str,
    schedule_id: str | None = None,
    job_id: str | None = None,
    action: str | None = None,
) -> None:
    """One that quotes an error needs a derived id, by which erasing the error's job finds it."""
    notification = Notification(
        tenant=tenant,
        id=id,
        type=kind,
        message=message,
        serial=change.serial(),
        schedule_id=schedule_id,
        job_id=job_id,
        action=action,
        expires_at=change.now + change.settings.retention,
    )
    change.overwrite(notification)  # A clock that was set back can repeat an id.
    if notify_action := tenant_of(change, tenant).notify_action:
        change.overwrite(_delivering_job(change, notification, notify_action))


def notify_about_job(change: Change, job: Job, kind: NotificationKind, message: str) -> None:
    """Within an hour, repeats about one schedule or action only raise the first one's count."""
    tenant, hour = job.tenant, change.now // HOUR
    window = f"{kind}.{hour}"
    id = ids.derived_id(window, job.schedule_id or job.action)
    if not change.get(Notification, tenant, id) and not _add_subject(change, tenant, window):
        id = ids.derived_id(kind, hour)
        message += " (this also counts the rest of the hour's, whatever they are about)"
    if not (earlier := change.get(Notification, tenant, id)):
        notify(change, tenant, id, kind, message, job.schedule_id, job.id, job.action)
    elif earlier.count < MAX_COUNT:
        change.put(replace(earlier, count=earlier.count + 1))


def notification_view(notification: Notification) -> NotificationView:
    return NotificationView(
        notification_id=notification.id,
        tenant_id=notification.tenant,
        type=notification.type,
        message=notification.message,
        count=notification.count,
        schedule_id=notification.schedule_id,
        work_id=work_of(notification.schedule_id),
        job_id=notification.job_id,
        action=notification.action,
        created_at=to_datetime(notification.serial // 1000),
    )


def _add_subject(change: Change, tenant: str, window: str) -> bool:
    """False if the hour has no room for another notification of this type."""
    tally = change.get(Tally, tenant, window)
    if (count := tally.count + 1 if tally else 1) <= MAX_SUBJECTS:
        change.put(Tally(tenant=tenant, id=window, count=count, expires_at=change.now + DAY))
    return count <= MAX_SUBJECTS


def _delivering_job(change: Change, notification: Notification, action: str) -> Job:
    return Job(
        tenant=notification.tenant,
        id=ids.job_id("notification", notification.tenant, notification.id),
        action=action,
        serial=change.serial(),
        scheduled_for=change.now,
        run_at=change.now,
        payload=Document(Raw(notification_view(notification).model_dump_json())),
        origin="notification",
    )
