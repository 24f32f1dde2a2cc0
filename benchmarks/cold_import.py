"""Each Lambda handler's cold import, against that of only the libraries which it loads.

Run it as `python -m benchmarks.cold_import`. Both are imported from Lambda's bundle, built for this
machine. Nothing in it calls AWS.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from duetime.cdk import bundle
from infra.app import template
from tests.worlds.cloud.template import REGION, Stack

ROUNDS = 9
CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "none",
    "AWS_SECRET_ACCESS_KEY": "none",
    "AWS_DEFAULT_REGION": REGION,
    "AWS_EC2_METADATA_DISABLED": "true",
}

# Prints the modules that a handler loads, and the services that it makes clients for.
SURVEY = """
import sys
loaded = set(sys.modules)
import boto3
services, client = [], boto3.client
boto3.client = lambda service, **options: services.append(service) or client(service, **options)
import functions.{name}
own = ("duetime", "functions")
modules = [n for n, m in sys.modules.items() if n not in loaded and not n.startswith(own)
           and getattr(getattr(m, "__spec__", None), "name", None) == n]
import json
print(json.dumps([modules, services]))
"""
TIMED = "import time\nstart = time.process_time()\n{code}\nprint(time.process_time() - start)"


def run(code, environment):
    command = [sys.executable, "-P", "-S", "-B", "-c", code]
    return json.loads(subprocess.check_output(command, env=environment | CREDENTIALS))


def milliseconds(name, environment):
    """The least CPU time of: the libraries, the libraries with their clients, and the handler."""
    modules, services = run(SURVEY.format(name=name), environment)
    libraries = f"import boto3\nfor name in {modules}: __import__(name)"
    clients = f"{libraries}\nfor name in {services}: boto3.client(name)"
    programs = [
        TIMED.format(code=code) for code in (libraries, clients, f"import functions.{name}")
    ]
    rounds = [[run(program, environment) for program in programs] for _ in range(ROUNDS)]
    return [1000 * min(times) for times in zip(*rounds, strict=True)]


def print_table(folder):
    print("| handler | libraries | and their clients | handler | ratios |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, function in Stack(template()).functions.items():
        environment = function["Environment"]["Variables"] | {"PYTHONPATH": folder}
        bare, clients, whole = milliseconds(name, environment)
        ratios = f"{whole / bare:.2f}x, {whole / clients:.2f}x"
        print(f"| {name} | {bare:.0f} ms | {clients:.0f} ms | {whole:.0f} ms | {ratios} |")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        bundle.build_for_this_machine(Path(folder))
        print_table(folder)
