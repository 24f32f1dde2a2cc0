"""What the default stack carries in a new account, in the simulated cloud's concurrent mode.

Run it as `python -m benchmarks.aws_limits [NAME…]`. It prints the capacity table of
docs/aws-costs.md. Time is virtual, so the machine makes no difference.
"""

import sys
from contextlib import closing
from functools import partial

from duetime.core.limits import HOUR, MINUTE, SECOND
from infra.app import template
from tests.aws.loads import Partner, bill_together, flood, hang_one_by_one, hang_together
from tests.aws.steps import lateness, percentile, statuses, submit_many
from tests.worlds.clock import ms
from tests.worlds.cloud.concurrent import ConcurrentCloud, answering_after
from tests.worlds.cloud.faults import Faults
from tests.worlds.cloud.template import Stack
from tests.worlds.receiver import UNREACHABLE

LIMITS = {"concurrency": 3, "rate": "10/s"}


def how_late(cloud, expected):
    late = [each / SECOND for each in lateness(cloud)]
    times = ", ".join(f"p{p} {percentile(late, p):.1f} s" for p in (50, 99, 100))
    return f"{len(late):,} of {expected:,} ran; late {times}"


def pulse(cloud, runs, seconds):
    cloud.put("/schedules/pulse", action="chat/send", every=f"{seconds}s", maxRuns=runs)
    cloud.advance(runs * seconds * SECOND + 10 * SECOND)
    return how_late(cloud, runs)


def beside_hung(hang, cloud, own_timeout=840):
    """For longer than two workers live."""
    cloud.action(timeoutSeconds=own_timeout)
    hang(cloud)
    return pulse(cloud, 1000, 2)


def beside_strangers(cloud, in_bursts=False, with_hung=False):
    if with_hung:
        hang_one_by_one(cloud, 840)
    flood(cloud, seconds=600, in_bursts=in_bursts)
    return pulse(cloud, 300, 2)


def hung(*timeouts, **how):
    return partial(beside_hung, lambda cloud: hang_one_by_one(cloud, *timeouts, **how))


def submit_at(cloud, times):
    jobs = [{"action": "chat/send", "time": at} for at in times]
    for start in range(0, len(jobs), 500):
        cloud.post("/jobs/batch", jobs=jobs[start : start + 500])
        cloud.advance("1s")


def together(cloud):
    submit_at(cloud, [cloud.clock.now() + 5 * MINUTE] * 5000)
    cloud.advance("7m")
    return f"{how_late(cloud, 5000)}; {cloud.account.throttled['dynamodb']:,} writes throttled"


def spread(per_second, takes, cloud):
    cloud.target = answering_after(takes)
    start, number = cloud.clock.now() + MINUTE, 20 * per_second
    submit_at(cloud, [start + n * SECOND // per_second for n in range(number)])
    cloud.advance("2m")
    return how_late(cloud, number)


def billed(table_writes, cloud):
    """From their time until the last of one tenant's ledger entries is stored."""
    cloud.limits.table_writes = table_writes
    due = bill_together(cloud, 5000)
    cloud.run_until(due + 2 * MINUTE)
    entries = cloud.items("/usage?limit=1000")
    seconds = (ms(entries[-1]["billedAt"]) - due) / SECOND
    rate, throttled = len(entries) / seconds, cloud.account.throttled["dynamodb"]
    return (
        f"{len(entries):,} in {seconds:.1f} s, {rate:.0f} a second; {throttled:,} writes throttled"
    )


def partner(limits, cloud):
    cloud.action(limits=limits)
    cloud.target = target = Partner(200)
    submit_many(cloud, 300)
    cloud.advance("5m")
    calls = cloud.receiver.calls
    rate = 299 * SECOND / (calls[-1].at - calls[0].at)
    return f"{dict(statuses(cloud))}, {target.refusals} times 429, {rate:.1f} jobs a second"


def outage(cloud):
    cloud.action(limits=LIMITS)
    start, target = cloud.clock.now(), Partner(100)
    end = start + 2 * HOUR

    async def down_at_first(call):
        return UNREACHABLE if call.at < end else await target(call)

    cloud.target = down_at_first
    submit_at(cloud, [start + n * 7200 for n in range(1000)])
    while not cloud.items("/notifications"):
        cloud.advance("1s")
    told = (cloud.clock.now() - start) / SECOND
    cloud.run_until(end + 10 * MINUTE)
    cleared = (cloud.receiver.calls[-1].at - end) / SECOND
    return (
        f"told after {told:.0f} s; {dict(statuses(cloud))} {cleared:.0f} s after its end, "
        f"{target.refusals} times 429"
    )


LOADS = {
    "together": together,
    "spread-100": partial(spread, 100, 100),
    "spread-200": partial(spread, 200, 100),
    "spread-slow": partial(spread, 100, 2000),
    "billed": partial(billed, 4000),
    "billed-warm": partial(billed, 40_000),
    "hung-together": partial(beside_hung, partial(hang_together, timeout=840)),
    "hung-30": hung(30),
    "hung-840": hung(840),
    "hung-840-short-pulse": partial(hung(840), own_timeout=30),
    "hung-500-actions": hung(840, actions=500),
    "hung-steadily": hung(840, every=4000),
    "hung-mixed": hung(30, 60, 200, 840, every=4000),
    "strangers": beside_strangers,
    "strangers-in-bursts": partial(beside_strangers, in_bursts=True),
    "strangers-and-hung": partial(beside_strangers, with_hung=True),
    "partner": partial(partner, LIMITS),
    "partner-unlimited": partial(partner, {}),
    "outage": outage,
}


def main():
    stack = Stack(template())
    for name in sys.argv[1:] or LOADS:
        with closing(ConcurrentCloud(stack, Faults.usual())) as cloud:
            cloud.action()
            print(f"{name}: {LOADS[name](cloud)}", flush=True)


if __name__ == "__main__":
    main()
