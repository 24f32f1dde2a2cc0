"""ministack, an AWS emulator, on loopback, and an environment that can reach nothing else."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
from botocore.config import Config

from tests.emulator.listener import listening

ROOT = Path(__file__).parents[2]
# The Makefile installs ministack and the CDK CLI here, as ministack's pins clash with ours.
TOOLS = ROOT / ".venv/emulator"
REGION, CREDENTIAL = "us-east-1", "emulated"


def wait_for(condition, seconds):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.5)
    return result


class Ministack:
    def __init__(self, folder, port, proxy_url):
        self.folder, self.port = folder, port
        self.url = f"http://127.0.0.1:{port}"
        self.aws_variables = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ENDPOINT_URL_S3": self.url,
            "AWS_ACCESS_KEY_ID": CREDENTIAL,
            "AWS_SECRET_ACCESS_KEY": CREDENTIAL,
            "AWS_REGION": REGION,
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            "CDK_DISABLE_CLI_TELEMETRY": "true",
            "CDK_DISABLE_VERSION_CHECK": "true",
            "CDK_HOME": str(folder),
        }
        # Only PATH is inherited. A request for any other host goes to a proxy that forwards none.
        self.environment = self.aws_variables | {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "HTTP_PROXY": proxy_url,
            "HTTPS_PROXY": proxy_url,
            "NO_PROXY": "127.0.0.1",
        }

    def client(self, service):
        session = boto3.Session(CREDENTIAL, CREDENTIAL, region_name=REGION)
        return session.client(service, endpoint_url=self.url, config=Config(proxies={}))

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def running(folder):
    with listening(status=403) as proxy, (folder / "ministack.log").open("w") as log:
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            ministack = Ministack(folder, placeholder.getsockname()[1], proxy.url)
        settings = {
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(ministack.port),
            # These two would listen on every interface.
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            # With a Docker socket, it would remove the containers of other ministacks.
            "DOCKER_HOST": f"unix://{folder}/no-docker",
        }
        process = subprocess.Popen(
            [TOOLS / "bin/python", "-m", "ministack"],
            cwd=folder,
            env=ministack.environment | settings,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            wait_for(ministack.is_listening, 60)
            yield ministack
        finally:
            # The functions that it runs are processes in its group.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        assert [request.path for request in proxy.requests] == [], "requests left the emulator"
