"""Calls to AWS: the clients' connections, and commits that lose their race."""

import ssl

import boto3
import pytest

from duetime.aws.calls import CONFIG, manage_connections
from duetime.aws.dynamodb import DynamoStore
from duetime.aws.queue import Queue
from duetime.core.limits import SECOND
from duetime.service.ports import Row, Write
from tests.aws.steps import deliveries, key_of, metric, submit
from tests.worlds.clock import SteppedClock


def pool_of(client):
    return client._endpoint.http_session._manager.connection_from_url("https://aws.example")


def test_the_store_and_the_queue_share_one_parsed_ca_bundle():
    clock = SteppedClock()
    pools = [pool_of(each._client) for each in (DynamoStore("t", 1, clock), Queue("q", clock))]
    (context,) = {pool.conn_kw["ssl_context"] for pool in pools}
    assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)
    assert [pool.ca_certs for pool in pools] == [None, None]


@pytest.mark.parametrize(("seconds", "kept"), [(59, True), (61, False)])
def test_no_call_gets_a_connection_that_may_have_been_idle_for_long(seconds, kept):
    clock = SteppedClock()
    client = manage_connections(boto3.client("sqs", config=CONFIG), clock)
    pool = pool_of(client)

    def stop_short_of_the_network(**_):
        raise InterruptedError

    client.meta.events.register("before-send", stop_short_of_the_network)
    clock.sleep(seconds * SECOND)
    with pytest.raises(InterruptedError):
        client.list_queues()
    assert (pool_of(client) is pool) == kept


def test_commits_that_build_on_a_lost_one_are_not_sent(calm):
    def put(key, expected, version):
        return Write(f"blob/default/{key}", expected, Row(version, b"{}"))

    lost, behind, further = [put("a", 1, 2)], [put("a", 2, 3), put("b", None, 3)], [put("b", 3, 4)]
    verdicts = calm.store.commit([lost, behind, further, [put("a", None, 5)]])
    assert verdicts == [False, False, False, True]
    calls = calm.account.calls
    assert (calls[None, "PutItem"], calls[None, "TransactWriteItems"]) == (2, 0)


def lose_races(cloud, job_id, number):
    def rewrite():
        item = cloud.table.item(key_of(job_id))
        cloud.table.put_item(
            {"Item": item | {"version": {"N": str(int(item["version"]["N"]) + 1)}}}
        )

    for _ in range(number):
        cloud.before_commit(rewrite, touching="job/")


def test_an_outcome_is_stored_however_many_races_it_loses(calm):
    job_id = submit(calm)
    calm.receiver.default = lambda _: lose_races(calm, job_id, 100)
    calm.advance("5m")
    assert (calm.job(job_id)["status"], deliveries(calm)) == ("succeeded", {job_id: 1})


def test_a_start_that_keeps_losing_races_is_tried_again_and_not_set_aside(calm):
    job_id = submit(calm)
    lose_races(calm, job_id, 50)
    calm.advance("10s")
    assert (deliveries(calm), metric(calm, "UnreadableRecords")) == ({job_id: 1}, [])
