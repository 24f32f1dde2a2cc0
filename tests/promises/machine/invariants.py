"""What must be true of the stored records between any two commits."""

from duetime.core.records.accounts import Tenant
from duetime.core.records.documents import Blob, BlobTombstone
from duetime.core.records.jobs import Job
from duetime.core.records.reports import LedgerEntry
from duetime.core.records.schedules import Schedule
from tests.promises.machine.model import TENANT


def check(model):
    jobs, schedules = model.all(Job), model.all(Schedule)
    for job in jobs:
        assert job.finished or model.due[job.key] or _knowingly_held(model, job), f"1: lost {job}"
    for schedule in schedules:
        _schedule_knows_its_jobs(model, schedule, jobs)
    (tenant,) = (each for each in model.all(Tenant) if each.id == TENANT)
    active = sum(schedule.status == "active" for schedule in schedules)
    assert tenant.active_schedules == active, "the count of active schedules is wrong"
    _ledger_matches_successes(model, jobs)
    _blobs_are_used_or_on_their_way_out(model, jobs, schedules)


def _knowingly_held(model, job):
    """Something is bound to let it go: a resume, the end of another job, or the engine."""
    schedule = model.schedule(job.schedule_id)
    if not job.hold or not schedule or job.id not in schedule.runs:
        return False
    if schedule.unsettled_at or (schedule.paused and not schedule.runs[job.id].despite_pause):
        return True
    return any(model.due.get(Job.key_of(TENANT, id)) for id in schedule.runs)


def _schedule_knows_its_jobs(model, schedule, jobs):
    own = {job.id: job for job in jobs if job.incarnation == schedule.incarnation}
    written = {id: run.state for id, run in schedule.runs.items() if run.state != "unwritten"}
    unfinished = {id: job.status == "running" for id, job in own.items() if not job.finished}
    assert {id: state == "running" for id, state in written.items()} == unfinished, "runs differ"
    if schedule.status == "active" or written.keys() != schedule.runs.keys():
        assert model.due[schedule.key], f"1: nothing will look at {schedule.id} again"


def _ledger_matches_successes(model, jobs):
    entries = [(each.id.partition(".")[0], each.charge.cents) for each in model.all(LedgerEntry)]
    billed = dict(entries)
    assert len(billed) == len(entries), "6: a job was billed twice"
    for job in jobs:
        allowed = model.charges.get(job.id, {None}) if job.status == "succeeded" else {None}
        assert billed.get(job.id) in allowed, f"6: a {job.status} job's bill is not in {allowed}"


def _blobs_are_used_or_on_their_way_out(model, jobs, schedules):
    blobs = {blob.id for blob in model.all(Blob)}
    leaving = {litter.id: litter.remove_at for litter in model.all(BlobTombstone)}
    owners = [job for job in jobs if not job.finished and not job.incarnation]
    owners += [schedule for schedule in schedules if not schedule.ended]
    needed = {owner.payload.blob for owner in owners} - {None}
    assert needed == blobs - leaving.keys(), "a large payload has leaked, or is going too soon"
    for job in jobs:
        for document in (job.payload, job.result):
            if job.finished and document and document.blob in leaving:
                assert leaving[document.blob] >= job.expires_at, "a job will outlast its payload"
