"""The code that Lambda runs: Duetime and its pinned dependencies, built without Docker."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

from duetime.core.errors import Unavailable

PYTHON = "3.13"
# Lambda's arm64 on Amazon Linux 2023.
PLATFORM = "aarch64-manylinux_2_34"

_ROOT = Path(__file__).parent.parent
_UV = (sys.executable, "-m", "uv", "--quiet")
_NOT_ON_LAMBDA = {"filelock", "rich", "ruamel.yaml", "typer", "uvloop"}
_SERVICES = {"dynamodb", "events", "lambda", "scheduler", "secretsmanager", "sqs", "stepfunctions"}


def build(folder: Path, python: str = PYTHON, platform: str = PLATFORM) -> None:
    _install_dependencies(folder, python, platform)
    _trim_botocore(folder / "botocore/data")
    unused = shutil.ignore_patterns("__pycache__", "cli", "local")
    for source in (_ROOT / "shared/duetime", _ROOT / "functions"):
        shutil.copytree(source, folder / source.name, ignore=unused)
    compile_bytecode(folder, python)
    # The zip keeps each file's mode, and Lambda can't read what a strict umask has made private.
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)


def build_for_this_machine(folder: Path) -> None:
    """The same recipe, with a result that tests and benchmarks can run."""
    machine = os.uname().machine.replace("arm64", "aarch64")
    system = "apple-darwin" if sys.platform == "darwin" else "manylinux_2_34"
    build(folder, "{}.{}".format(*sys.version_info), f"{machine}-{system}")


def _install_dependencies(folder: Path, python: str, platform: str) -> None:
    declared = tomllib.loads((_ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    needed = [each for each in declared if re.split(r"[^\w.-]", each)[0] not in _NOT_ON_LAMBDA]
    install = [*_UV, "pip", "install", *needed, "--constraints", "constraints.txt"]
    into = [f"--target={folder}", f"--python={sys.executable}", "--link-mode=copy"]
    wheels = [f"--python-version={python}", f"--python-platform={platform}", "--only-binary=:all:"]
    if subprocess.run([*install, *into, *wheels], cwd=_ROOT).returncode:
        raise Unavailable("uv could not install Lambda's dependencies; its reason is above")
    shutil.rmtree(folder / "bin")


def _trim_botocore(data: Path) -> None:
    """Each cold start would list over 400 services, and parse their endpoints and our manuals."""
    for service in data.iterdir():
        if service.is_dir() and service.name not in _SERVICES:
            shutil.rmtree(service)
    prefixes = set()
    for path in data.glob("*/*/service-2.json.gz"):
        model = json.loads(gzip.decompress(path.read_bytes()), object_hook=_without_manual)
        prefixes.add(model["metadata"]["endpointPrefix"])
        path.write_bytes(gzip.compress(json.dumps(model).encode(), mtime=0))
    endpoints = json.loads((data / "endpoints.json").read_bytes())
    for partition in endpoints["partitions"]:
        partition["services"] = {k: v for k, v in partition["services"].items() if k in prefixes}
    (data / "endpoints.json").write_text(json.dumps(endpoints))


def _without_manual(part: dict[str, Any]) -> dict[str, Any]:
    return part | {"documentation": ""} if isinstance(part.get("documentation"), str) else part


def compile_bytecode(folder: Path, python: str) -> None:
    """Lambda can't save bytecode, so without this each cold start would compile every import."""
    run = [*_UV, "run", "--no-project", f"--python=cpython{python}", "python", "-I"]
    # The zip resets file times, which would make ordinary bytecode look stale.
    compile_all = ["-m", "compileall", "-q", "-j0", "--invalidation-mode=unchecked-hash"]
    # pyenv hides each version but the one that is chosen.
    environment = os.environ | {"PYENV_VERSION": python}
    command = [*run, *compile_all, "-d", "/var/task", "."]
    if subprocess.run(command, cwd=folder, env=environment).returncode:
        print(
            f"The bundle lacks bytecode, so cold starts will be slower. Install Python {python}.",
            file=sys.stderr,
        )
