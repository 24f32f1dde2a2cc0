"""Time-outs that take most of a worker's life, when there are only seven workers."""

import pytest

from duetime.core.limits import MINUTE, SECOND
from tests.aws.loads import hang_one_by_one
from tests.aws.steps import (
    assert_pulse_kept_time,
    deliveries,
    lateness,
    pulse,
    statuses,
    submit,
)
from tests.worlds.cloud.concurrent import answering_after
from tests.worlds.receiver import Crash

LEASE = "heartbeat/_/lease"


def submit_every(cloud, interval, number):
    jobs = [{"action": "chat/send", "delay": n * interval} for n in range(number)]
    cloud.post("/jobs/batch", jobs=jobs)


def occupy_the_overflow_workers_and_the_lease(cloud):
    """Three jobs, each of which finds only workers that are too old for it."""
    for n in range(3):
        cloud.action(f"dead/end{n}", timeoutSeconds=840, retry={"maxAttempts": 1})
        cloud.post("/jobs", action=f"dead/end{n}", delay=n * 35 * SECOND)
    cloud.advance("160s")
    assert cloud.running["worker"] == 3


def test_a_long_time_out_keeps_time_beside_hung_actions_for_more_than_a_workers_life(limited):
    limited.action(timeoutSeconds=840)
    hang_one_by_one(limited, 840, every=2000)
    pulse(limited, 470)
    assert_pulse_kept_time(limited, 470)
    assert limited.most_running["worker"] == 7


def test_500_hung_actions_leave_room_for_a_target_that_answers(limited):
    limited.action(timeoutSeconds=840)
    hang_one_by_one(limited, 840, actions=500)
    pulse(limited, 100)
    assert_pulse_kept_time(limited, 100)


def test_a_callback_job_starts_on_time_beside_hung_actions(limited):
    limited.action(completion="callback")
    hang_one_by_one(limited, 840)
    submit_every(limited, 7 * SECOND, 30)
    limited.advance("215s")
    assert len(lateness(limited)) == 30
    assert max(lateness(limited)) < 2 * SECOND


def test_a_target_that_needs_nearly_all_of_its_time_out_gets_each_job_once(limited):
    limited.action(timeoutSeconds=840)
    limited.target = answering_after(830 * SECOND)
    submit_every(limited, 40 * SECOND, 25)
    limited.advance("35m")
    assert (statuses(limited), set(deliveries(limited).values())) == ({"succeeded": 25}, {1})
    assert max(lateness(limited)) < 3.5 * MINUTE


@pytest.mark.parametrize(("takes", "calls"), [(10 * MINUTE, 1), (830 * SECOND, 2)])
def test_an_attempt_that_is_cut_short_repeats_once_with_its_whole_time_out(limited, takes, calls):
    limited.target = answering_after(takes)
    occupy_the_overflow_workers_and_the_lease(limited)
    limited.action(timeoutSeconds=840, retry={"maxAttempts": 1})
    job_id = submit(limited)
    limited.advance("30m")
    assert lateness(limited)[0] < 2 * SECOND
    assert deliveries(limited)[job_id] == calls
    assert [attempt["outcome"] for attempt in limited.job(job_id)["attempts"]] == ["succeeded"]


def test_only_a_long_time_out_takes_the_lease_and_it_is_given_back(limited):
    def lease_writes():
        submit(limited)
        limited.advance("5s")
        return sum(key == LEASE for key, _ in limited.table.written)

    assert lease_writes() == 0
    limited.action(timeoutSeconds=840)
    assert lease_writes() > 0
    assert limited.store.get([LEASE]) == {}


def test_the_lease_of_a_crashed_worker_holds_nothing_up(limited):
    limited.action(timeoutSeconds=840)
    limited.target = answering_after(100, Crash)
    submit(limited)
    limited.advance("5s")
    assert limited.store.get([LEASE])
    limited.target = answering_after(100)
    pulse(limited, 10)
    assert_pulse_kept_time(limited, 10)
