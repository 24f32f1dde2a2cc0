"""What must be true of the stored records between any two commits."""

from collections import Counter

from duetime.core.records.accounts import Tenant
from duetime.core.records.documents import Blob, BlobTombstone
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.records.ledger import LedgerEntry
from duetime.core.records.schedules import BacklogEntry, Schedule
from tests.promises.machine.model import TENANT


def check(model):
    jobs, schedules = model.all(Job), model.all(Schedule)
    for job in jobs:
        assert job.finished or model.due[job.key] or _knowingly_held(model, job), f"1: lost {job}"
        if job.parked:
            assert model.records[Gate.key_of(TENANT, job.action)].admit_at, f"1: forgotten {job}"
    for schedule in schedules:
        _schedule_knows_its_jobs(model, schedule, jobs)
    incarnations = {schedule.incarnation for schedule in schedules}
    for entry in model.all(BacklogEntry):
        assert entry.id.partition(".")[0] in incarnations, "a backlog has outlived its schedule"
    (tenant,) = (each for each in model.all(Tenant) if each.id == TENANT)
    active = sum(schedule.status == "active" for schedule in schedules)
    assert tenant.active_schedules == active, "the count of active schedules is wrong"
    _ledger_matches_successes(model, jobs)
    _blobs_are_used_or_on_their_way_out(model, jobs, schedules)


def _waiting(model, schedule):
    """The runs in its backlog, written or not."""
    prefix = f"{schedule.incarnation}."
    entries = [each.run for each in model.all(BacklogEntry) if each.id.startswith(prefix)]
    return [*entries, *schedule.unwritten]


def _knowingly_held(model, job):
    """Something is bound to let it go: a resume, the end of another job, or the engine."""
    schedule = model.schedule(job.schedule_id)
    if not job.hold or not schedule:
        return False
    (run,) = (run for run in _waiting(model, schedule) if run.job_id == job.id)
    if schedule.continue_at or (schedule.paused and run.position < schedule.held.tail):
        return True
    own = (each for each in model.all(Job) if each.incarnation == schedule.incarnation)
    return any(model.due[each.key] for each in own)


def _schedule_knows_its_jobs(model, schedule, jobs):
    own = [job for job in jobs if job.incarnation == schedule.incarnation and not job.finished]
    waiting = _waiting(model, schedule)
    stored = {run.job_id for run in waiting if model.job(run.job_id)}
    assert stored == {job.id for job in own if job.hold}, "the backlog differs from the jobs"
    counted = Counter(schedule.backlog.counts) + Counter(schedule.held.counts)
    assert counted == Counter(run.kind for run in waiting), "the backlog is miscounted"

    running = {job.id: job.status == "running" for job in own if not job.hold}
    if current := schedule.current:
        assert running.pop(current.job_id) == (current.state == "running"), "the turn is wrong"
    alongside = schedule.alongside, schedule.running_alongside
    assert alongside == (len(running), sum(running.values())), "runs are miscounted"
    if schedule.status == "active" or schedule.unwritten:
        assert model.due[schedule.key], f"1: nothing will look at {schedule.id} again"


def _ledger_matches_successes(model, jobs):
    entries = [(each.id.partition(".")[0], each.charge.cents) for each in model.all(LedgerEntry)]
    billed = dict(entries)
    assert len(billed) == len(entries), "6: a job was billed twice"
    for job in jobs:
        price = model.charges.get(job.id) if job.status == "succeeded" else None
        assert billed.get(job.id) == price, f"6: a {job.status} job's bill is not {price}"


def _blobs_are_used_or_on_their_way_out(model, jobs, schedules):
    blobs = {blob.id for blob in model.all(Blob)}
    leaving = {tombstone.id: tombstone.remove_at for tombstone in model.all(BlobTombstone)}
    owners = [job for job in jobs if not job.finished and not job.incarnation]
    owners += [schedule for schedule in schedules if not schedule.ended]
    needed = {owner.payload.blob for owner in owners} - {None}
    assert needed == blobs - leaving.keys(), "a large payload has leaked, or is going too soon"
    for job in jobs:
        for document in (job.payload, job.result):
            if job.finished and document and document.blob in leaving:
                assert leaving[document.blob] >= job.expires_at, "a job will outlast its payload"
