"""Packing a job that has just begun into its schedule's record, so that one write stores both."""

from msgspec.structs import replace

from duetime.core.records.jobs import Attempt, Job
from duetime.core.records.schedules import PackedJob, Schedule


def pack(schedule: Schedule, job: Job) -> Schedule | None:
    """None unless the schedule and a few numbers say all that there is to say about the job."""
    if not schedule.current or not job.attempts or not job.deadline:
        return None
    packed = PackedJob(job.serial, job.attempts[0].started_at, job.deadline, job.charge)
    both = replace(schedule, packed_job=packed)
    return both if unpack(both)[1] == job else None


def unpack(both: Schedule) -> tuple[Schedule, Job]:
    run, packed = both.current, both.packed_job
    assert run
    assert packed
    return replace(both, packed_job=None), Job(
        tenant=both.tenant,
        id=run.job_id,
        action=both.spec.action,
        serial=packed.serial,
        scheduled_for=run.at,
        run_at=run.at,
        payload=both.payload,
        origin=run.origin,
        status="running",
        expire_after=both.spec.expire_after,
        attempts=(Attempt(1, run.at, packed.started_at),),
        deadline=packed.deadline,
        schedule_id=both.id,
        incarnation=both.incarnation,
        uses_shared_action=both.uses_shared_action,
        charge=packed.charge,
        pause_count=both.pause_count,
    )
