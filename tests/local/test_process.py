"""The real `duetime serve`, with real signals and a real receiver."""

import json
import os
import pty
import queue
import re
import resource
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
import urllib3
from standardwebhooks import Webhook

from duetime import Client, Invalid
from duetime.core.limits import MAX_REQUEST_BYTES

COMMAND = Path(sys.executable).with_name("duetime")


class Served:
    def __init__(self, folder, *options, command=(COMMAND,), **environment):
        self.folder = folder
        self.process = subprocess.Popen(
            [*command, "serve", "--port", "0", *options],
            cwd=folder,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.url = "".join(re.findall(r"http://[\d.:]+", self.process.stdout.readline()))

    @property
    def sending_process(self):
        (child,) = psutil.Process(self.process.pid).children()
        return child

    def call(self, method, path, body=None):
        key = (self.folder / ".duetime/api-key").read_text().strip()
        headers = {"Authorization": f"Bearer {key}"}
        return urllib3.request(method, self.url + path, json=body, headers=headers).json()


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.put((dict(self.headers), body))
        self.server.may_answer.wait(30)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.calls, server.may_answer = queue.Queue(), threading.Event()
        server.terms = {"target": {"type": "http", "url": f"http://127.0.0.1:{server.server_port}"}}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(*options, **environment):
        started.append(Served(tmp_path, *options, **environment))
        return started[-1]

    yield start
    for served in started:
        served.process.kill()
        served.process.communicate()


def test_a_delayed_action_and_a_schedule_reach_a_real_receiver_signed(serve, hook):
    hook.may_answer.set()
    server = serve()
    secret = server.call("PUT", "/actions/chat/send", hook.terms)["data"]["signingSecret"]
    server.call("POST", "/service/chat/send", {"text": "tonight", "delay": 100})
    server.call("PUT", "/schedules/s", {"action": "chat/send", "every": "1s", "payload": 7})
    calls = [hook.calls.get(timeout=30) for _ in range(3)]
    payloads = [Webhook(secret).verify(body, headers) for headers, body in calls]
    assert payloads == [{"text": "tonight"}, 7, 7]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_the_delivery_in_flight(serve, hook, stop):
    server = serve()
    server.call("PUT", "/actions/chat/send", hook.terms)
    job_id = server.call("POST", "/service/chat/send")["data"]["jobId"]
    hook.calls.get(timeout=30)
    server.process.send_signal(stop)
    server.sending_process.terminate()  # As a service manager does.
    assert any("Finishing" in line for line in server.process.stdout)
    hook.may_answer.set()
    assert server.process.wait(30) == 0
    assert serve().call("GET", f"/jobs/{job_id}")["data"]["status"] == "succeeded"
    assert hook.calls.empty()


def test_a_killed_server_delivers_the_same_attempt_again(serve, hook):
    server = serve()
    server.call("PUT", "/actions/chat/send", hook.terms)
    server.call("POST", "/service/chat/send")
    first, _ = hook.calls.get(timeout=30)
    server.process.kill()
    server.process.communicate(timeout=30)  # Its pipes close once the sending process has gone too.
    serve()
    second, _ = hook.calls.get(timeout=30)
    assert (second["webhook-id"], second["duetime-attempt"]) == (first["webhook-id"], "1")


def test_a_killed_sending_process_is_replaced_and_its_attempt_repeated(serve, hook):
    server = serve()
    server.call("PUT", "/actions/chat/send", hook.terms | {"retry": {"maxAttempts": 1}})
    server.call("POST", "/service/chat/send")
    first, _ = hook.calls.get(timeout=30)
    server.sending_process.kill()
    second, _ = hook.calls.get(timeout=30)
    assert (second["webhook-id"], second["duetime-attempt"]) == (first["webhook-id"], "1")


def test_a_module_in_the_working_directory_is_not_taken_for_a_library(serve, hook, tmp_path):
    (tmp_path / "yarl.py").write_text("raise SystemExit")
    server = serve()
    server.call("PUT", "/actions/chat/send", hook.terms)
    server.call("POST", "/service/chat/send", {"text": "sent"})
    assert json.loads(hook.calls.get(timeout=30)[1]) == {"text": "sent"}


def test_a_second_server_on_the_folder_exits_and_says_why(serve):
    first, second = serve(), serve()
    assert second.process.wait(30) != 0
    assert "is running on" in " ".join(second.process.stderr.read().split())
    assert urllib3.request("HEAD", f"{first.url}/health").status == 200


@pytest.mark.parametrize("name", ["DUETIME_API_KEY", "SCHEDULED_UPDATES_MAX_BATCH"])
def test_a_bad_setting_stops_the_start_by_name(serve, name):
    process = serve(**{name: "short"}).process
    assert process.wait(30) != 0
    error = process.stderr.read()
    assert name in error
    assert "Traceback" not in error


def test_requests_without_a_key_or_over_the_limit_are_refused(serve):
    server = serve()
    assert urllib3.request("GET", f"{server.url}/jobs").status == 401
    refusal = server.call("POST", "/service/system/echo", "x" * MAX_REQUEST_BYTES)
    assert "5 MB" in refusal["error"]["message"]


def test_a_lambda_handler_runs_unchanged(serve, tmp_path):
    (tmp_path / "myapp.py").write_text(
        "import json\n"
        "def send(event, context):\n"
        "    print('GOT', json.dumps([event, context.function_name]), flush=True)\n"
    )
    server = serve("--handler", "chat/send=myapp:send")
    job_id = server.call("POST", "/service/chat/send", {"text": "hi"})["data"]["jobId"]
    line = next(line for line in server.process.stdout if line.startswith("GOT"))
    event, name = json.loads(line.removeprefix("GOT"))
    assert (event["jobId"], event["payload"], name) == (job_id, {"text": "hi"}, "chat-send")


def test_a_client_on_the_folder_follows_the_servers_settings(serve, tmp_path):
    serve(SCHEDULED_UPDATES_ENABLED="false")
    with Client(path=tmp_path) as client, pytest.raises(Invalid, match="turned off"):
        client.schedules.get("any")


def after(preparation):
    """The command, with this code run first."""
    return sys.executable, "-c", f"{preparation}; from duetime.cli.main import main; main()"


def test_a_stop_cuts_a_hung_delivery_short_and_the_next_start_repeats_it(serve, hook):
    server = serve(command=after("import duetime.local.server as s; s.DRAIN_SECONDS = 0.1"))
    server.call("PUT", "/actions/chat/send", hook.terms | {"timeoutSeconds": 840})
    server.call("POST", "/service/chat/send")
    first, _ = hook.calls.get(timeout=30)
    server.process.terminate()
    assert server.process.wait(20) == 0
    assert "Traceback" not in server.process.stderr.read()
    serve()
    second, _ = hook.calls.get(timeout=30)
    assert (second["webhook-id"], second["duetime-attempt"]) == (first["webhook-id"], "1")


def test_a_handlers_own_thread_cannot_keep_the_process_up(serve, tmp_path):
    (tmp_path / "myapp.py").write_text(
        "import threading\nthreading.Thread(target=threading.Event().wait).start()\nsend = print\n"
    )
    command = after("import duetime.cli.serve as s; s._EXIT_SECONDS = 0.5")
    process = serve("--handler", "chat/send=myapp:send", command=command).process
    process.terminate()
    assert process.wait(20) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells another process's limits")
def test_the_limit_on_file_descriptors_is_raised(serve):
    lower = "import resource as r; r.setrlimit(r.RLIMIT_NOFILE, (256, 1000))"
    process = serve(command=after(lower)).process
    assert resource.prlimit(process.pid, resource.RLIMIT_NOFILE) == (1000, 1000)


def test_a_sign_in_link_goes_to_a_terminal_and_not_to_a_log(serve, tmp_path):
    logged = serve()
    logged.process.terminate()
    assert f"{logged.url}/console/login\n" in (log := logged.process.stdout.read())
    assert "token" not in log
    ours, theirs = pty.openpty()
    command = [COMMAND, "serve", "--port", "0"]
    with os.fdopen(ours) as terminal, subprocess.Popen(command, cwd=tmp_path, stdout=theirs) as run:
        os.close(theirs)
        link = next(line for line in terminal if "/console/login" in line)
        run.kill()
    assert "?token=" in link
