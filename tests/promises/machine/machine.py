"""What can happen, as Hypothesis draws it. A command is a method's name and its arguments."""

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.promises.machine.fault_injector import Fault
from tests.promises.machine.simulation import Simulation


def command(name, optional=None, **arguments):
    return st.tuples(st.just(name), st.fixed_dictionaries(arguments, optional=optional))


def any_of(*values):
    return st.sampled_from(values)


picks, large = st.integers(0, 3), any_of(False, True)
actions = any_of("app/quick", "app/long")
enabled = any_of(None, None, True, True, False)
billing = any_of("usage", "usage", "usage", "subscription")

schedules = command(
    "put_schedule",
    id=any_of("a", "b"),
    action=actions,
    timing=any_of({"every": "30s"}, {"every": "70s"}, {"cron": "*/2 * * * *"}, {"every": "20m"}),
    starts_in=any_of("keep", "keep", None, 5, -4000),
    large=large,
    enabled=enabled,
    overlap=any_of("skip", "allow", "wait", "queue", "replace"),
    missed=any_of("once", "all", "skip", "delay"),
    billingMode=billing,
    optional={
        "jitterSeconds": any_of(10, 90),
        "graceSeconds": any_of(0, 60),
        "maxRuns": any_of(30, 3),
        "maxFailureBeforePause": any_of(2, 1),
    },
)
works = command(
    "put_work_schedule",
    cadence=any_of("hourly", "daily"),
    starts_in=any_of(5, None, 100),
    enabled=any_of(None, True),
    billingMode=billing,
    maxFailureBeforePause=any_of(3, 1),
)
plans = command("change_plan", most=any_of(3, 3, 3, 1, None), cents=any_of(500, 7))
limits = command(
    "put_action",
    action=actions,
    concurrency=any_of(1, 2, None, None),
    per_minute=any_of(None, None, 4, 30),
)
action_edits = limits | command("switch_action", action=actions, paused=any_of(False, True, False))
jobs = command(
    "submit",
    action=actions,
    large=large,
    delays=st.lists(any_of(0, 10, -5, 400), min_size=1, max_size=3),
)
reports = command("report", verb=any_of("complete", "fail", "heartbeat"), pick=picks, large=large)
controls = st.one_of(
    command("stop_job", verb=st.just("cancel"), pick=picks),
    command("stop_job", verb=st.just("abort"), pick=picks),
    command("switch", pick=picks, enabled=st.booleans()),
    command("run_now", pick=picks),
    command("retry_job", pick=picks),
    command("delete", pick=picks),
    command("backfill", pick=picks, number=any_of(2, 4, 3, 5, 56)),
    command("put_work", action=actions, large=large),
)
requests = st.one_of(jobs, schedules, controls, reports, works, plans, action_edits)
dispatchers = st.one_of(
    command("look"), command("finish", twice=st.booleans()), command("dispatch")
)

answers = st.lists(
    any_of("ok", "busy", "refuse", "report first", "unreachable", "crash", "later"), max_size=5
)
time_passing = command("advance", seconds=any_of(31, 10, 75, 0, 130, 420), answers=answers)
disruptions = st.one_of(
    command("jump", seconds=any_of(45, -20, 400, -240, 1800, 90_000)), command("restart")
)
rivals = any_of(command("look"), dispatchers, controls, reports, requests).flatmap(
    lambda each: each
)


def faults(spare):
    kinds, moments = any_of("crash", "crash", "outage"), any_of("before", "after")
    failure = st.builds(Fault, kinds, moments, spare, st.none())
    race = st.builds(Fault, st.just("rival"), st.just("before"), spare, rivals)
    torn_read = st.builds(Fault, st.just("rival"), st.just("reading"), st.integers(0, 6), rivals)
    return st.one_of(st.none(), race, failure, torn_read)


request_faults, engine_faults = faults(any_of(0, 0, 0, 1)), faults(st.integers(0, 4))


class Machine(RuleBasedStateMachine):
    def __init__(self, make_world, seen, drain):
        super().__init__()
        self._make_world, self._seen, self._drain = make_world, seen, drain
        self.simulation = None
        self._sound = False

    @initialize(
        seed=st.integers(0, 999),
        commands=st.tuples(plans, limits, schedules, schedules, works, jobs),
    )
    def begin(self, seed, commands):
        self.simulation = Simulation(self._make_world, seed)
        for each in commands:
            self._play(each)

    @rule(command=requests, fault=request_faults)
    def someone_asks(self, command, fault):
        self._play(command, fault)

    @rule(command=time_passing, fault=engine_faults, report=reports, later=request_faults)
    def time_passes_and_a_target_reports(self, command, fault, report, later):
        self._play(command, fault)
        self._play(report, later)

    @rule(command=controls, fault=request_faults, then=dispatchers, later=engine_faults)
    def someone_steps_in_and_a_rival_wakes(self, command, fault, then, later):
        self._play(command, fault)
        self._play(then, later)

    @rule(command=requests, fault=request_faults, then=time_passing, later=engine_faults)
    def someone_asks_and_time_passes(self, command, fault, then, later):
        self._play(command, fault)
        self._play(then, later)

    @rule(
        pick=picks, again=schedules | command("delete") | command("switch", enabled=st.just(False))
    )
    def someone_runs_a_schedule_and_thinks_again(self, pick, again):
        name, arguments = again
        self._play(("run_now", {"pick": pick}))
        self._play((name, arguments if name == "put_schedule" else arguments | {"pick": pick}))
        self._play(("advance", {"seconds": 10}))

    @rule(edit=action_edits | plans, spare=any_of(0, 1, 2), pick=picks, then=time_passing)
    def an_edit_overtakes_an_attempt(self, edit, spare, pick, then):
        _, arguments = edit
        if action := arguments.get("action"):
            self._play(("submit", {"action": action, "large": False, "delays": [0]}))
        else:
            self._play(("run_now", {"pick": pick}))
        self._play(then, Fault("rival", "before", spare, edit))

    @rule(disruptions=disruptions, command=dispatchers | requests, fault=request_faults)
    def something_is_upset(self, disruptions, command, fault):
        self._play(disruptions)
        self._play(command, fault)

    def teardown(self):
        if self.simulation:
            with self.simulation:
                if self._sound and self._drain:
                    self.simulation.drain()
            self._seen.update(self.simulation.model.seen, runs=1)

    def _play(self, command, fault=None):
        self._sound = False
        self.simulation.play(command, fault)
        self._sound = True
