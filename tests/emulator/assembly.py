"""A checkout's real cloud assembly, changed only where the emulator can't run it as it is."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

from tests.emulator.ministack import TOOLS

# cdk.json has no settings for this stage, so it gets the defaults.
STAGE = "emulated"
NAME = f"duetime-{STAGE}"
CDK = TOOLS / "node_modules/.bin/cdk"
_FUNCTION = "AWS::Lambda::Function"


def synthesize(ministack, checkout, folder, **settings):
    """Unlike a deploy, this keeps the caller's environment, with which uv fetches packages."""
    context = [f"--context={k}={v}" for k, v in {"DUETIME_STAGE": STAGE, **settings}.items()]
    own = {"PATH": f"{checkout}/.venv/bin{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}
    subprocess.run(
        [CDK, "synth", "--quiet", f"--output={folder}", *context],
        cwd=checkout,
        env=os.environ | ministack.aws_variables | own,
        check=True,
    )
    (bundle,) = folder.glob("asset.*")
    _use_this_machines_binaries(bundle)
    shutil.copy(Path(__file__).with_name("cookie_shim.py"), bundle)
    _adapt_template(folder / f"{NAME}.template.json")
    return folder


def _use_this_machines_binaries(bundle):
    """The emulator runs functions on this machine's Python, and not on Lambda's arm64."""
    compiled = [
        f"{each.name}=={each.version}"
        for each in distributions(path=[str(bundle)])
        if any(file.suffix == ".so" for file in each.files)
    ]
    install = [sys.executable, "-m", "uv", "--quiet", "pip", "install", "--reinstall", "--no-deps"]
    where = [f"--target={bundle}", f"--python={TOOLS}", "--link-mode=copy"]
    subprocess.run([*install, *where, *compiled], check=True)


def _adapt_template(path):
    template = json.loads(path.read_text())
    resources = {k: v for k, v in template["Resources"].items() if _is_emulated(v)}
    for function in (r["Properties"] for r in resources.values() if r["Type"] == _FUNCTION):
        # As in a VPC, so that the operator's actions can reach a receiver on loopback.
        function["Environment"]["Variables"]["DUETIME_PRIVATE_TARGETS"] = "true"
        if function["Handler"] == "functions.admin_api.handler":
            function["Handler"] = "cookie_shim.handler"
    path.write_text(json.dumps(template | {"Resources": resources}))


def _is_emulated(resource):
    """ministack lacks saved queries and metric math, and the dashboard shows such alarms."""
    if resource["Type"] == "AWS::CloudWatch::Alarm":
        return "Metrics" not in resource["Properties"]
    return resource["Type"] not in ("AWS::Logs::QueryDefinition", "AWS::CloudWatch::Dashboard")
