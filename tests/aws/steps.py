"""What the tests of the AWS runtime often do."""

from collections import Counter
from math import ceil

from duetime.core.limits import SECOND
from tests.worlds.clock import ms


def submit(cloud, **fields):
    return cloud.post("/jobs", action="chat/send", **fields)["jobId"]


def submit_many(cloud, number, **fields):
    jobs = [{"action": "chat/send", **fields}] * number
    return [ticket["jobId"] for ticket in cloud.post("/jobs/batch", jobs=jobs)["items"]]


def key_of(job_id):
    return f"job/default/{job_id}"


def deliveries(cloud):
    return Counter(call.job_id for call in cloud.receiver.calls)


def metric(cloud, name):
    """Every value that was published under this name."""
    return [value for line in cloud.printed if "_aws" in line for value in line.get(name, ())]


def messages(cloud):
    return [line["message"] for line in cloud.printed if "message" in line]


def lateness(cloud, action="chat/send"):
    """Of each first attempt, in milliseconds."""
    calls = (call for call in cloud.receiver.calls if call.action == action and call.attempt == 1)
    return [call.at - ms(call.scheduled_for) for call in calls]


def percentile(values, percent):
    return sorted(values)[ceil(len(values) * percent / 100) - 1]


def statuses(cloud, query=""):
    return Counter(job["status"] for job in cloud.items(f"/jobs?limit=1000&{query}"))


def pulse(cloud, runs):
    cloud.put("/schedules/pulse", action="chat/send", every="2s", maxRuns=runs)


def assert_pulse_kept_time(cloud, runs):
    cloud.advance(runs * 2 * SECOND + 5 * SECOND)
    assert statuses(cloud, "scheduleId=pulse") == {"succeeded": runs}
    assert percentile(lateness(cloud), 99) < 2 * SECOND
