"""Python functions as targets."""

import sys
import threading

import pytest

never = threading.Event()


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
    ("function", "error"), [(raises, "KeyError: 'topic'"), (exits, "SystemExit: 3")]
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
