"""A successful run is billed exactly once, and nothing else is."""

import csv
import io

import pytest

from duetime.service.usecases import usage
from tests.worlds.clock import ms
from tests.worlds.receiver import Crash


@pytest.fixture
def call(world, acme, long_work):
    """A paid run that the generator has taken on."""
    acme.work(cadence="daily", billingMode="usage", startAt=world.now)
    world.advance()
    return world.receiver.calls[0]


def test_a_completion_reported_twice_bills_once(world, acme, call):
    world.report(call, "complete", historyId="h1")
    world.restart()
    assert world.report(call, "complete", historyId="h2").status == 200
    assert acme.items("/usage") == [
        {
            "jobId": call.job_id,
            "scheduleId": "work:blog",
            "workId": "blog",
            "historyId": "h1",
            "billingMode": "usage",
            "amountCents": 500,
            "billedAt": "2027-03-01T08:00:00Z",
        }
    ]


def test_two_racing_completions_bill_once(world, acme, call):
    world.before_commit(lambda: world.report(call, "complete"), "ledger/")
    assert world.report(call, "complete").status == 200
    assert (acme.charges, acme.get("/usage")["totalCents"]) == ([500], 500)


def test_a_completion_that_loses_to_an_abort_bills_nothing(world, acme, call):
    world.before_commit(lambda: world.within("acme").post(f"/jobs/{call.job_id}/abort"), "ledger/")
    assert world.report(call, "complete").status == 409
    assert (acme.charges, acme.get("/usage")["totalCents"]) == ([], 0)


def test_a_run_replayed_after_crashes_bills_once(world, acme):
    def crash():
        raise Crash

    world.receiver.answers = [Crash]
    world.before_commit(crash, "ledger/")
    acme.work(cadence="daily", billingMode="usage", startAt=world.now)
    world.advance("10m")
    assert [call.attempt for call in world.receiver.calls] == [1, 1, 1]
    assert acme.charges == [500]


def test_runs_that_end_together_all_reach_the_total(world, acme):
    terms = {"cadence": "daily", "billingMode": "usage", "overlap": "allow"}
    acme.put("/schedules/s", action="system/echo", **terms)
    for _ in range(4):
        acme.post("/schedules/s/run")
    world.advance("1s")
    assert (acme.charges, acme.get("/usage")["totalCents"]) == ([500] * 4, 2000)


def test_one_shot_jobs_and_tenants_with_no_plan_have_no_ledger(world, acme):
    acme.post("/service/system/echo")
    world.put("/schedules/s", action="chat/send", every="1s", billingMode="usage")
    world.advance("1s")
    assert len(world.receiver.calls) == 1
    assert (acme.charges, world.items("/usage")) == ([], [])


@pytest.mark.usefixtures("long_work")
@pytest.mark.parametrize(
    ("first", "then", "cents"), [("usage", "subscription", 500), ("subscription", "usage", 0)]
)
def test_a_change_of_billing_mode_mid_run_keeps_that_runs_charge(world, acme, first, then, cents):
    acme.work(cadence="daily", billingMode=first, startAt=world.now)
    world.advance()
    world.before_commit(lambda: acme.set(billingMode=then), "ledger/")
    world.report(world.receiver.calls[0], "complete")
    assert [(e["billingMode"], e["amountCents"]) for e in acme.items("/usage")] == [(first, cents)]


def test_a_retry_keeps_the_price_of_the_first_attempt(world, acme, call):
    world.report(call, "fail")
    world.put("/plans/standard", maxWorks=5, cadences=["daily"], usagePriceCents=900)
    acme.set(billingMode="subscription")
    world.advance("15m")
    world.report(world.receiver.calls[1], "complete")
    assert acme.charges == [500]


def test_a_run_whose_work_is_deleted_meanwhile_is_still_billed(world, acme, call):
    acme.delete("/works/blog")
    world.report(call, "complete")
    assert (acme.charges, acme.items("/schedules")) == ([500], [])


def test_the_ledger_outlives_a_job_whose_idempotency_key_is_then_used_again(world, acme, long_work):
    acme.work(cadence="monthly", billingMode="usage", startAt="2028-01-01T00:00:00Z")
    for _ in range(2):
        job_id = acme.run(headers={"Idempotency-Key": "launch"}).data["jobId"]
        world.advance()
        assert world.report(world.receiver.calls[-1], "complete").status == 200
        world.stall("31d")
    assert [entry["jobId"] for entry in acme.items("/usage")] == [job_id] * 2


def test_the_total_covers_the_whole_range_across_days_and_pages(world, acme):
    acme.work(cadence="monthly", billingMode="usage")
    world.stall("15h 59m 59s")
    for wait in ("1s", "12h", "12h", "36h", "0s"):
        acme.run()
        world.advance()
        world.stall(wait)
    billed = [entry["billedAt"] for entry in acme.items("/usage")]
    edges = ["2027-03-01T00:00:00Z", *billed, "2027-03-02T00:00:00.001Z", "2027-03-09T00:00:00Z"]
    assert billed[:2] == ["2027-03-01T23:59:59Z", "2027-03-02T00:00:00Z"]
    for start, end in [(a, b) for a in edges for b in edges if ms(a) <= ms(b)]:
        within = [time for time in billed if ms(start) <= ms(time) < ms(end)]
        page = acme.get(f"/usage?from={start}&to={end}&limit=1")
        assert page["totalCents"] == 500 * len(within), (start, end)
        assert [entry["billedAt"] for entry in page["items"]] == within[:1]


def test_a_bad_range_is_refused_by_field(acme):
    backwards = "from=2027-03-02T00:00:00Z&to=2027-03-01T00:00:00Z"
    assert acme.call("GET", f"/usage?{backwards}").error["field"] == "to"
    assert acme.call("GET", "/usage?from=2027-03-01").error["field"] == "from"


@pytest.mark.usefixtures("long_work")
def test_the_csv_keeps_users_text_as_text(world, acme):
    cells = {
        "=1+1": "'=1+1",
        " @SUM(A1)": "' @SUM(A1)",
        "a;-2\n+3": "a;'-2\n'+3",
        'run-7, "é"': 'run-7, "é"',
    }
    acme.work(cadence="daily", billingMode="usage")
    for history_id in cells:
        acme.run()
        world.advance("1s")
        world.report(world.receiver.calls[-1], "complete", historyId=history_id)
    world.let_indexes_catch_up()
    answer = acme.call("GET", "/usage?format=csv&limit=1")
    assert answer.text == acme.call("GET", "/usage", headers={"Accept": "text/csv"}).text
    rows = csv.DictReader(io.StringIO(answer.text))
    assert {row["historyId"]: row["amountCents"] for row in rows} == dict.fromkeys(
        cells.values(), "500"
    )


def test_a_csv_is_refused_rather_than_cut_short(world, acme, call, monkeypatch):
    monkeypatch.setattr(usage, "MAX_CSV_ROWS", 0)
    world.report(call, "complete")
    world.let_indexes_catch_up()
    assert acme.call("GET", "/usage?format=csv").status == 413
