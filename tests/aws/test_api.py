"""The API functions where AWS lets them down: lost replies, outages, and the operator key."""

import pytest

from tests.aws.steps import deliveries, messages, submit
from tests.worlds.world import User

JOB = {"action": "chat/send", "delay": "1m"}


def test_a_write_whose_reply_was_lost_makes_one_job(calm):
    calm.faults.lost_replies = 1
    job_ids = [submit(calm, delay="1m") for _ in range(4)]
    assert calm.faults.struck["lost_replies"]
    calm.advance("1m")
    assert deliveries(calm) == dict.fromkeys(job_ids, 1)


def test_a_lost_reply_and_then_a_rivals_write_is_no_reason_for_a_second_job(calm):
    def claim():
        calm.faults.lost_replies = 0
        calm.invoke("dispatch", {})

    calm.faults.lost_replies, calm.table.between_tries = 1, claim
    assert calm.call("POST", "/jobs", JOB).status == 503
    assert len(calm.items("/jobs")) == 1


def test_a_batch_that_timed_out_is_finished_by_the_same_request(calm):
    request = "POST", "/jobs/batch", {"jobs": [JOB] * 20}, {"Idempotency-Key": "import-7"}
    calm.faults.unanswered_writes = 0.5
    assert calm.call(*request).status == 503
    calm.faults.unanswered_writes = 0
    job_ids = [ticket["jobId"] for ticket in calm.call(*request).data["items"]]
    calm.advance("3m")
    assert deliveries(calm) == dict.fromkeys(job_ids, 1)


@pytest.mark.parametrize("outage", ["dynamodb", "PutItem"])
def test_an_outage_of_the_store_is_a_503_that_stores_nothing(calm, outage):
    calm.faults.outages = {outage}
    answer = calm.call("POST", "/jobs", JOB)
    assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
    calm.faults.outages = set()
    assert (calm.items("/jobs"), calm.queue.waiting) == ([], [])


def test_a_rotated_operator_key_takes_over_within_five_minutes(calm):
    old, new = calm, User(calm, "a-new-key-of-enough-length")
    calm.account.secrets.value = f" {new.key}\r\n"
    calm.advance("5m")
    assert (old.call("GET", "/jobs").status, new.call("GET", "/jobs").status) == (401, 200)


def test_a_short_operator_key_shuts_out_only_the_operator(calm):
    acme = calm.member("acme")
    calm.account.secrets.value = "short"
    calm.advance("5m")
    assert User(calm, "short").call("GET", "/jobs").status == 401
    assert acme.call("GET", "/jobs").status == 200
    assert "the operator key is refused: it needs 16 characters or more" in messages(calm)


def test_the_last_key_serves_while_the_secret_is_out_of_reach(calm):
    calm.faults.outages = {"secretsmanager"}
    calm.advance("1h")
    assert calm.call("GET", "/jobs").status == 200
    calm.restart()
    assert calm.call("GET", "/jobs").status == 503


def test_a_call_that_the_policy_does_not_grant_fails_the_test(calm):
    calm.account.caller = "worker"
    with pytest.raises(Exception, match=r"secretsmanager:GetSecretValue on .* is denied"):
        calm.account.client("secretsmanager").get_secret_value(SecretId="any")
    assert calm.account.mistakes.pop().startswith("worker called GetSecretValue")
