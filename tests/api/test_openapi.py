import json
import re
import subprocess

from duetime import Client
from duetime.api.routes import ROUTES
from tests.worlds.live import BIN, environment, live_server
from tests.worlds.world import User

# Left out: the checks that a schema-valid request succeeds, as most name no stored record, and
# that an invalid one fails, as the API forgives letter case and spaces.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,ignored_auth"
)
# With generated names, nearly every request would end at the same 404.
KNOWN = """
[parameters]
"header.Duetime-Tenant" = "default"
"path.service" = "chat"
"path.action" = "send"
"path.scheduleId" = "sync"
"path.workId" = "blog"
"path.jobId" = "{job_id}"
"body.action" = "chat/send"
"""


def stock(client):
    client.actions.put("chat/send", "https://receiver.example")
    client.schedules.put("sync", "chat/send", cadence="daily")
    client.works.put("blog", "chat/send", last_request_data={"topic": "tea"})
    return KNOWN.format(job_id=client.run("chat/send", delay="1h").job_id)


def test_every_route_is_described_to_anyone(world):
    text = User(world, None).call("GET", "/openapi.json").text
    document = json.loads(text)
    operations = [each for path in document["paths"].values() for each in path.values()]
    assert len({each["operationId"] for each in operations}) == len(ROUTES)
    assert all(each["summary"] and "503" in each["responses"] for each in operations)
    for kind, name in re.findall(r'"#/components/(\w+)/([^"]+)"', text):
        assert name in document["components"][kind]


def test_generated_requests_get_only_the_answers_that_are_described(tmp_path):
    with live_server(tmp_path) as server:  # It calls no target, so generated URLs are harmless.
        options = {
            "--header": f"Authorization: Bearer {server.installation.operator_key}",
            "--checks": CHECKS,
            "--phases": "fuzzing",
            "--max-examples": "20",
            "--seed": "1",
            "--generation-database": "none",
            "--max-redirects": "0",
            "--suppress-health-check": "all",
        }
        with Client(path=tmp_path) as client:
            (tmp_path / "schemathesis.toml").write_text(stock(client))
        command = [BIN / "schemathesis", "run", f"{server.url}/openapi.json"]
        command += [f"{name}={value}" for name, value in options.items()]
        result = subprocess.run(command, cwd=tmp_path, env=environment(tmp_path))
    assert result.returncode == 0
