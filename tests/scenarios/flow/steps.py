"""What the scenarios of flow control often do."""

from itertools import pairwise

ACTION = "/actions/chat/send"


def submit(user, number=1, action="chat/send", **fields):
    """The ids of so many new jobs, whose payloads count from 0."""
    jobs = [{"action": action, "payload": n, **fields} for n in range(number)]
    return [ticket["jobId"] for ticket in user.post("/jobs/batch", jobs=jobs)["items"]]


def states(user, job_ids):
    """Each job's reason for waiting if it has one, and otherwise its status."""
    return [job["waitingFor"] or job["status"] for job in map(user.job, job_ids)]


def gaps(calls):
    """The milliseconds from each call to the next."""
    return [later.at - earlier.at for earlier, later in pairwise(calls)]


def notices(user):
    """The notifications about actions, oldest first."""
    return [n for n in reversed(user.items("/notifications")) if n["type"].startswith("action_")]


def start_work(world, tenant, number=1):
    """A new tenant, whose works run in a second with the shared action site/build."""
    user = world.member(tenant)
    for n in range(number):
        user.put(f"/works/w{n}", action="site/build", lastRequestData={})
        user.put(f"/works/w{n}/schedule", cadence="daily", startAt=world.clock.now() + 1000)
    return user
