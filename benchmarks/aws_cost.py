"""What AWS would bill, and how late it would deliver, counted in the simulated cloud.

Run it as `python -m benchmarks.aws_cost`. It prints the tables of docs/aws-costs.md.
"""

import json
import re
import statistics
from collections import Counter
from contextlib import closing
from random import Random

from duetime.core.limits import HOUR, MINUTE, SECOND
from infra.app import template
from tests.worlds.clock import ms
from tests.worlds.cloud.faults import Faults
from tests.worlds.cloud.template import Stack
from tests.worlds.cloud.world import CloudWorld

# Dollars for a million, in us-east-1.
PRICES = {
    "write units": 0.625,
    "index write units": 0.625,
    "read units": 0.125,
    "SQS requests": 0.50,
    "Scheduler invocations": 1,
    "API requests": 1,
    "Lambda invocations": 0.20,
    "Lambda GB-seconds": 13.3334,
}
# Beside those: a GB of logs, and a month of a GB in the table with its point-in-time recovery.
LOG_GB, TABLE_GB = 0.50, 0.25 + 0.20
# What DynamoDB adds to an item, and what an entry in an index takes.
ITEM_OVERHEAD, INDEX_ENTRY = 100, 250
# For a month.
SECRET, DASHBOARD, ALARM_METRIC, CUSTOM_METRIC = 0.40, 3, 0.10, 0.30
# The simulation says nothing of how long a function runs, so that is assumed.
MS_AN_INVOCATION, MS_AN_AWS_CALL, MS_A_TARGET = 40, 2, 100
TICKS_A_MONTH = 30 * 24 * 60
# Five long polls of 20 s on each of three empty queues, which the simulation doesn't make.
POLLS_A_TICK = 3 * 5 * 3
# A million a month, evenly.
SPACING = 2600

PAYLOAD = {"chatKey": "ctx_1", "text": "tonight"}
JOB = {"action": "chat/send", "payload": PAYLOAD}


class Meter:
    """What has been billed since it was made."""

    def __init__(self, cloud):
        self.cloud = cloud
        self._start = self._reading()

    def _reading(self):
        account = self.cloud.account
        reading = account.bill.copy()
        reading["AWS calls"] = account.calls.total() - reading["Lambda invocations"]
        reading["workers"] = account.calls["worker", "invoked"]
        reading["log bytes"] = len(self.cloud.lambdas.output.getvalue())
        reading["runs"] = len(self.cloud.receiver.calls)
        reading["ticks"] = sum("Ticks" in line for line in self.cloud.printed)
        return reading

    def used(self):
        used = self._reading() - self._start
        milliseconds = (
            MS_AN_INVOCATION * used["Lambda invocations"]
            + MS_AN_AWS_CALL * used["AWS calls"]
            + MS_A_TARGET * min(used["workers"], used["runs"])
            + used["Lambda milliseconds of waiting"]
        )
        gigabytes = self.cloud.account.stack.functions["worker"]["MemorySize"] / 1024
        used["Lambda GB-seconds"] = gigabytes * milliseconds / SECOND
        return used


def recurring(cloud, number, terms):
    """One hour in the steady state."""
    for n in range(number):
        cloud.put(f"/schedules/report-{n}", **JOB, **terms(n))
    cloud.advance("90m")
    meter = Meter(cloud)
    cloud.advance("1h")
    return meter


def recurring_together(cloud):
    return recurring(cloud, 1000, lambda _: {"cron": "0 * * * *"})


def recurring_spread(cloud):
    start = cloud.clock.now() + HOUR
    return recurring(
        cloud,
        HOUR // SPACING // 2,
        lambda n: {"every": "30m", "startAt": (start + n * SPACING) // SECOND},
    )


def billed_together(cloud):
    cloud.put("/plans/metered", maxWorks=1000, cadences=["daily"], usagePriceCents=5)
    cloud.put("/tenants/default", plan="metered")
    return recurring(cloud, 1000, lambda _: {"cron": "0 * * * *", "billingMode": "usage"})


def one_shots_together(cloud):
    meter = Meter(cloud)
    cloud.post("/jobs/batch", jobs=[JOB | {"delay": "1h"}] * 1000)
    cloud.advance("2h")
    return meter


def one_shots_spread(cloud, delay="1h"):
    meter = Meter(cloud)
    for _ in range(500):
        cloud.post("/jobs", **JOB, delay=delay)
        cloud.advance(SPACING)
    cloud.advance("2h")
    return meter


def one_shots_at_once(cloud):
    return one_shots_spread(cloud, delay=0)


WORKLOADS = {
    "recurring, together": recurring_together,
    "recurring, spread": recurring_spread,
    "billed, together": billed_together,
    "one-shot, together": one_shots_together,
    "one-shot, spread": one_shots_spread,
    "one-shot, no delay": one_shots_at_once,
}


def one_tick(cloud):
    meter = Meter(cloud)
    cloud.invoke("dispatch", {})
    return meter.used()


def per_run(cloud, workload):
    """Less what its ticks would have cost with nothing to do, which the idle month holds."""
    idle, used = one_tick(cloud), workload(cloud).used()
    names = (*PRICES, "log bytes")
    units = {name: (used[name] - idle[name] * used["ticks"]) / used["runs"] for name in names}
    return units | {"stored bytes": stored_bytes(cloud)}


def stored_bytes(cloud):
    """What one run leaves in the table: its job, and its ledger entry if it has one."""
    sizes = {key.partition("/")[0]: (key, size) for key, size in cloud.table.written}
    total = 0
    for key, size in filter(None, map(sizes.get, ("job", "ledger"))):
        listings = sum(name.startswith("list") for name in cloud.table.item(key))
        total += size + ITEM_OVERHEAD + listings * INDEX_ENTRY
    return total


def idle_month(cloud):
    tick = one_tick(cloud) + Counter({"SQS requests": POLLS_A_TICK})
    return {name: tick[name] * TICKS_A_MONTH / 1e6 for name in (*PRICES, "log bytes")}


def fixed_charges(stack):
    alarms = stack.all("CloudWatch::Alarm")
    watched = sum(sum("MetricStat" in m for m in each.get("Metrics", ())) or 1 for each in alarms)
    shown = json.dumps(stack.one("CloudWatch::Dashboard"))
    custom = len(set(re.findall(r'Duetime\\",\s*\\"(\w+)', shown)))
    total = SECRET + DASHBOARD + watched * ALARM_METRIC + custom * CUSTOM_METRIC
    return (
        f"Fixed charges for the secret, the dashboard, {watched} metrics under alarms and "
        f"{custom} custom metrics: ${total:.2f} a month"
    )


def item_sizes(cloud):
    recurring(cloud, 1, lambda _: {"cron": "0 * * * *"})
    largest = {
        kind: max(size for key, size in cloud.table.written if key.startswith(kind))
        for kind in ("job", "schedule")
    }
    return f"Largest items of a recurring run, in bytes: {largest}"


def middling_payload(cloud):
    cloud.put("/schedules/report", action="chat/send", cron="0 * * * *", payload="x" * 1000)
    used = per_run(cloud, lambda cloud: recurring(cloud, 0, None))
    units = used["write units"] + used["index write units"]
    return f"Write units of a recurring run with a 1 KB payload: {units:.0f}"


def large_payload(cloud):
    cloud.receiver.answers = [503, 503]
    meter = Meter(cloud)
    cloud.post("/jobs", action="chat/send", payload="x" * 200_000, delay="1h")
    cloud.advance("2h")
    times = sum(size > 200_000 for _, size in cloud.table.written)
    units = meter.used()["write units"]
    return f"A 200 KB payload over 3 attempts: written {times} time(s), {units} write units in all"


def tick_on_a_full_table(cloud):
    empty = one_tick(cloud)["read units"]
    for delay in (0, "1d", "2d", "3d", "4d"):
        cloud.post("/jobs/batch", jobs=[JOB | {"delay": delay}] * 1000)
    cloud.advance("5m")
    full = one_tick(cloud)["read units"]
    return f"Read units of a tick with nothing due: {empty} when empty, {full} with 5,000 jobs"


def lateness(cloud):
    random = Random(1)
    for every in ("7s", "1m", "11m"):
        cloud.put(f"/schedules/every-{every}", **JOB, every=every)
        cloud.advance(random.randrange(SECOND))
    for _ in range(2000):
        cloud.post("/jobs", **JOB, delay=random.randrange(20 * MINUTE))
        cloud.advance(random.randrange(2 * SPACING))
    cloud.advance("21m")
    late = [call.at - ms(call.scheduled_for) for call in cloud.receiver.calls]
    percentiles = statistics.quantiles(late, n=100, method="inclusive")
    return (
        f"Added lateness of {len(late):,} runs, in ms: least {min(late)}, "
        f"median {percentiles[49]:.0f}, p99 {percentiles[98]:.0f}, most {max(late)}"
    )


def dollars(units, leaving_out=None):
    return sum(units[name] * price for name, price in PRICES.items() if name != leaving_out)


def print_table(columns):
    def row(title, cell):
        print(f"| {title} | {' | '.join(map(cell, columns.values()))} |")

    print(f"| millions of | {' | '.join(columns)} |")
    row("---", lambda _: "---:")
    for name in PRICES:
        row(name, lambda units, name=name: f"{units[name]:.3f}")
    row("requests alone", lambda units: f"${dollars(units, 'Lambda GB-seconds'):.2f}")
    row("**with Lambda's time**", lambda units: f"**${dollars(units):.2f}**")
    row("logs, on top", lambda units: f"${units['log bytes'] / 1000 * LOG_GB:.2f}")
    row("a month's storage, on top", lambda u: f"${u.get('stored bytes', 0) / 1000 * TABLE_GB:.2f}")


def main():
    stack = Stack(template())

    def measured(measure, *arguments, **faults):
        faults = Faults.calm(grain=1, hold_early_messages=False, index_lag=SECOND, **faults)
        with closing(CloudWorld(stack, faults)) as cloud:
            cloud.action()
            return measure(cloud, *arguments)

    columns = {name: measured(per_run, workload) for name, workload in WORKLOADS.items()}
    print_table(columns | {"an idle month": measured(idle_month)})
    print()
    print(fixed_charges(stack))
    for measure in (item_sizes, middling_payload, large_payload, tick_on_a_full_table):
        print(measured(measure))
    print(measured(lateness, double_ticks=0.1, repeated_messages=0.1))


if __name__ == "__main__":
    main()
