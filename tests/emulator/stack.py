"""A stack that the real CDK CLI has deployed to the emulator."""

import json
import subprocess
from urllib.parse import urlsplit

import urllib3

from tests.emulator.assembly import CDK, NAME


class DeployedStack:
    def __init__(self, ministack, assembly):
        self.ministack = ministack
        self._cdk(assembly, "bootstrap")
        self.deploy(assembly)
        secrets = ministack.client("secretsmanager")
        self.key = secrets.get_secret_value(SecretId=self.outputs["OperatorKeyArn"])["SecretString"]

    def deploy(self, assembly):
        printed = assembly / "outputs.json"
        self._cdk(assembly, "deploy", "--require-approval=never", f"--outputs-file={printed}")
        self.outputs = json.loads(printed.read_text())[NAME]

    def request(self, method, path, headers=(), **options):
        """The API's host name may not resolve, so it goes in the Host header."""
        headers = {"Host": urlsplit(self.outputs["ApiUrl"]).netloc, **dict(headers)}
        url = self.ministack.url + path
        return urllib3.request(method, url, headers=headers, retries=False, timeout=60, **options)

    def api(self, method, path, body=None, key=None):
        """The data of a reply that must be a success."""
        reply = self.request(method, path, self.bearer(key), json=body)
        assert reply.status == 200, f"{method} {path}: {reply.status} {reply.data.decode()}"
        return reply.json()["data"]

    def bearer(self, key=None):
        return {"Authorization": f"Bearer {key or self.key}"}

    def status_of(self, job):
        return self.api("GET", f"/jobs/{job['jobId']}")["status"]

    def scheduler_entries(self):
        listed = self.ministack.client("scheduler").list_schedules(GroupName=NAME)
        return [entry["Name"] for entry in listed["Schedules"]]

    def physical_ids(self):
        listed = self.ministack.client("cloudformation").describe_stack_resources(StackName=NAME)
        return {r["LogicalResourceId"]: r["PhysicalResourceId"] for r in listed["StackResources"]}

    def log_lines(self):
        logs = self.ministack.client("logs")
        groups = logs.describe_log_groups(logGroupNamePrefix=f"/aws/lambda/{NAME}")["logGroups"]
        return [
            event["message"]
            for group in groups
            for event in logs.filter_log_events(logGroupName=group["logGroupName"])["events"]
        ]

    def errors(self):
        return [line for line in self.log_lines() if "ERROR" in line or "Traceback" in line]

    def _cdk(self, assembly, *words):
        command = [CDK, *words, f"--app={assembly}", "--no-notices", "--progress=errors-only"]
        environment = self.ministack.environment
        subprocess.run(command, cwd=assembly, env=environment, check=True, timeout=300)
