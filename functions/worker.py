"""Delivers the jobs that the queue's wake-ups name."""

from duetime.aws.installation import Installation
from duetime.aws.worker import Worker
from duetime.targets.aws import aws_targets
from duetime.targets.http import HttpSender
from duetime.targets.python import echo

installation = Installation()
worker = Worker(
    installation, {"http": HttpSender(installation.clock), "echo": echo, **aws_targets()}
)
handler = installation.observed(worker)
