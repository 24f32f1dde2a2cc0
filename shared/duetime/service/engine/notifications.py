"""Notifications: stored with their cause, folded in a flood, and delivered as ordinary jobs."""

from msgspec import Raw
from msgspec.structs import replace

from duetime.core.ids import derived_id, job_id, random_id
from duetime.core.limits import DAY, HOUR
from duetime.core.models.reports import NotificationKind, NotificationView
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
    kind: NotificationKind,
    message: str,
    schedule_id: str | None = None,
    cause: Job | None = None,
    id: str | None = None,
    action: str | None = None,
) -> None:
    notification = Notification(
        tenant=tenant,
        id=id or random_id(),
        type=kind,
        message=message,
        serial=change.serial(),
        schedule_id=schedule_id,
        job_id=cause.id if cause else None,
        action=cause.action if cause else action,
        expires_at=change.now + change.settings.retention,
    )
    _deliver(change, change.put(notification))


def notify_about_job(change: Change, job: Job, kind: NotificationKind, message: str) -> None:
    """Within an hour, repeats about one schedule or action only raise the first one's count."""
    id = _folded_id(change, kind, job.tenant, job.schedule_id or job.action)
    if earlier := change.get(Notification, job.tenant, id):
        if earlier.count < MAX_COUNT:
            change.put(replace(earlier, count=earlier.count + 1))
        return
    if id == _overflow_id(change, kind):
        message += " (this also counts the rest of the hour's, whatever they are about)"
    notify(change, job.tenant, kind, message, job.schedule_id, job, id)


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


def _folded_id(change: Change, kind: NotificationKind, tenant: str, subject: str) -> str:
    window = f"{kind}.{change.now // HOUR}"
    own = derived_id(window, subject)
    if change.get(Notification, tenant, own):
        return own
    tally = change.get(Tally, tenant, window)
    if (subjects := tally.count if tally else 0) >= MAX_SUBJECTS:
        return _overflow_id(change, kind)
    change.put(Tally(tenant=tenant, id=window, count=subjects + 1, expires_at=change.now + DAY))
    return own


def _overflow_id(change: Change, kind: NotificationKind) -> str:
    return derived_id(kind, change.now // HOUR)


def _deliver(change: Change, notification: Notification) -> None:
    if action := tenant_of(change, notification.tenant).notify_action:
        # Derived, so that it can be found if an error that it quotes is erased.
        id = job_id("notification", notification.tenant, notification.id)
        change.get(Job, notification.tenant, id)  # A clock that was set back can repeat an id.
        change.put(
            Job(
                tenant=notification.tenant,
                id=id,
                action=action,
                serial=change.serial(),
                scheduled_for=change.now,
                run_at=change.now,
                payload=Document(Raw(notification_view(notification).model_dump_json())),
                origin="notification",
            )
        )
