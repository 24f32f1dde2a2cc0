"""The code that Lambda runs: Duetime and its pinned dependencies, built without Docker."""

import atexit
import os
import re
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from aws_cdk import Stack
from aws_cdk import aws_lambda as lambda_

from duetime.core.errors import Unavailable

PYTHON = "3.13"
# Lambda's arm64 on Amazon Linux 2023.
PLATFORM = "aarch64-manylinux_2_34"

_PACKAGE = Path(__file__).parents[1]
# The folder with functions/, pyproject.toml and constraints.txt. A wheel carries a copy of those.
_IN_WHEEL = _PACKAGE / "cdk/project"
_PROJECT = _IN_WHEEL if _IN_WHEEL.exists() else _PACKAGE.parents[1]
_UV = (sys.executable, "-m", "uv", "--quiet")
_NOT_ON_LAMBDA = {"filelock", "pyyaml", "rich", "typer", "uvloop"}


def code_for(stack: Stack) -> lambda_.Code:
    """Builds nothing when CDK says that the stack won't be deployed, as for `cdk ls`."""
    if not stack.bundling_required:
        return lambda_.Code.from_inline("raise RuntimeError('synthesized without bundling')")
    return lambda_.Code.from_asset(_build_once())


@cache
def _build_once() -> str:
    folder = mkdtemp(prefix="duetime-bundle-")
    atexit.register(shutil.rmtree, folder)
    build(Path(folder))
    return folder


def build(folder: Path, python: str = PYTHON, platform: str = PLATFORM) -> None:
    _install_dependencies(folder, python, platform)
    unused = shutil.ignore_patterns("__pycache__", "cdk", "cli", "local")
    for source in (_PACKAGE, _PROJECT / "functions"):
        shutil.copytree(source, folder / source.name, ignore=unused)
    compile_bytecode(folder, python)
    # The zip keeps each file's mode, and Lambda can't read what a strict umask has made private.
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)


def build_for_this_machine(folder: Path) -> None:
    """The same bundle for this machine's Python and processor, so that tests can run it."""
    machine = os.uname().machine.replace("arm64", "aarch64")
    system = "apple-darwin" if sys.platform == "darwin" else "manylinux_2_34"
    build(folder, "{}.{}".format(*sys.version_info), f"{machine}-{system}")


def _install_dependencies(folder: Path, python: str, platform: str) -> None:
    declared = tomllib.loads((_PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    needed = [each for each in declared if re.split(r"[^\w.-]", each)[0] not in _NOT_ON_LAMBDA]
    install = [*_UV, "pip", "install", *needed, "--constraints", "constraints.txt"]
    into = [f"--target={folder}", f"--python={sys.executable}", "--link-mode=copy"]
    wheels = [f"--python-version={python}", f"--python-platform={platform}", "--only-binary=:all:"]
    if subprocess.run([*install, *into, *wheels], cwd=_PROJECT).returncode:
        raise Unavailable("uv could not install Lambda's dependencies; its reason is above")
    shutil.rmtree(folder / "bin")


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
