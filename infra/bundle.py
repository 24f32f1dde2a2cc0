"""The code that Lambda runs: Duetime and its pinned dependencies, built without Docker."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from duetime.core.errors import Unavailable

PYTHON = "3.13"
# Lambda's arm64 on Amazon Linux 2023.
PLATFORM = "aarch64-manylinux_2_34"

_ROOT = Path(__file__).parent.parent
_UV = (sys.executable, "-m", "uv", "--quiet")
_NOT_ON_LAMBDA = {"filelock", "rich", "ruamel.yaml", "typer", "uvloop"}
# botocore describes over 400 services, and lists them all at each cold start.
_SERVICES = {"dynamodb", "events", "lambda", "scheduler", "secretsmanager", "sqs", "stepfunctions"}


def build(folder: Path, python: str = PYTHON, platform: str = PLATFORM) -> None:
    _install_dependencies(folder, python, platform)
    unused = shutil.ignore_patterns("__pycache__", "cli", "local")
    for source in (_ROOT / "shared/duetime", _ROOT / "functions"):
        shutil.copytree(source, folder / source.name, ignore=unused)
    compile_bytecode(folder, python)


def _install_dependencies(folder: Path, python: str, platform: str) -> None:
    declared = tomllib.loads((_ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    needed = [each for each in declared if re.split(r"[^\w.-]", each)[0] not in _NOT_ON_LAMBDA]
    install = [*_UV, "pip", "install", *needed, "--constraints", "constraints.txt"]
    into = [f"--target={folder}", f"--python={sys.executable}", "--link-mode=copy"]
    wheels = [f"--python-version={python}", f"--python-platform={platform}", "--only-binary=:all:"]
    if subprocess.run([*install, *into, *wheels], cwd=_ROOT).returncode:
        raise Unavailable("uv could not install Lambda's dependencies; its reason is above")
    shutil.rmtree(folder / "bin")
    for service in (folder / "botocore/data").iterdir():
        if service.is_dir() and service.name not in _SERVICES:
            shutil.rmtree(service)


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
