"""Python functions as targets."""

import asyncio
import sys
import threading

import pytest

from duetime.core.errors import NonRetryable

never = threading.Event()
cancelled = threading.Event()
loops = []


def one_argument(event):
    return {"got": event["payload"]}


def with_context(event, context):
    return context.get_remaining_time_in_millis() > 0


async def coroutine(event, context):
    return event["attempt"]


def raises(event):
    raise KeyError("topic")


def exits(event):
    sys.exit(3)


def hangs(event):
    never.wait(5)


def gives_up(event):
    raise NonRetryable("no such user")


async def notes_its_loop(event):
    loops.append(asyncio.get_running_loop())


def returns_a_coroutine(event):
    return notes_its_loop(event)


async def exits_later(event):
    await asyncio.sleep(0)
    sys.exit(3)


async def waits(event):
    try:
        await asyncio.Event().wait()
    finally:
        cancelled.set()


def run(local, function):
    local.handlers = {"chat/send": f"{__name__}:{function.__name__}"}
    local.restart()
    job_id = local.post("/jobs", action="chat/send", payload=[1])["jobId"]
    local.advance()
    return local.job(job_id)


@pytest.mark.parametrize(
    ("function", "response"),
    [(one_argument, '{"got":[1]}'), (with_context, "true"), (coroutine, "1")],
)
def test_a_functions_result_is_the_response(local, function, response):
    job = run(local, function)
    assert (job["status"], job["attempts"][0]["response"]) == ("succeeded", response)


@pytest.mark.parametrize(
    ("function", "error"),
    [(raises, "KeyError: 'topic'"), (exits, "SystemExit: 3"), (exits_later, "SystemExit: 3")],
)
def test_a_function_that_raises_is_retried(local, function, error):
    job = run(local, function)
    assert (job["status"], job["error"]) == ("pending", error)


def test_a_function_keeps_the_actions_terms_and_so_its_time_out(local):
    local.action(timeoutSeconds=0.05)
    assert run(local, hangs)["error"] == "no answer within 0.05 s"


def test_a_stored_handler_is_not_called_unless_serve_was_given_it(local):
    run(local, one_argument)
    local.handlers = {}
    local.restart()
    job_id = local.post("/jobs", action="chat/send")["jobId"]
    local.advance()
    assert "start serve with --handler chat/send=" in local.job(job_id)["error"]


def test_a_function_stands_in_for_a_registered_target_only_while_it_is_given(local):
    registered = local.action()
    assert run(local, one_argument)["status"] == "succeeded"
    assert (local.get("/actions/chat/send"), local.receiver.calls) == (registered, [])
    local.handlers = {}
    local.restart()
    local.post("/jobs", action="chat/send")
    local.advance()
    assert len(local.receiver.calls) == 1


def test_non_retryable_fails_the_job_at_once(local):
    job = run(local, gives_up)
    assert (job["status"], job["error"]) == ("failed", "NonRetryable: no such user")


def test_async_functions_share_one_loop_that_stays_open(local):
    for function in (notes_its_loop, returns_a_coroutine, notes_its_loop):
        assert run(local, function)["status"] == "succeeded"
    assert (len(loops), len(set(loops)), loops[0].is_running()) == (3, 1, True)


def test_a_time_out_cancels_an_async_function(local):
    local.action(timeoutSeconds=0.2)
    assert run(local, waits)["error"] == "no answer within 0.2 s"
    assert cancelled.wait(20)


def test_a_shared_functions_details_reach_only_the_operator(local):
    run(local, raises)
    target = {"type": "http", "url": "https://receiver.example"}
    local.action(target=target, shared=True)
    acme = local.member("acme")
    acme.put("/works/blog", action="chat/send", lastRequestData={})
    acme.put("/works/blog/schedule", cadence="weekly")
    job_id = acme.post("/works/blog/schedule/run")["jobId"]
    local.advance("1d")
    read = [acme.job(job_id), acme.items("/notifications"), acme.get("/works/blog/schedule")]
    assert read[0]["error"] == "the function failed"
    assert read[1]
    assert "topic" not in str(read)
    assert local.within("acme").job(job_id)["attempts"][0]["response"] == "KeyError: 'topic'"
