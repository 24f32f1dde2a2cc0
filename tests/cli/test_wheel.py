import json
import os
import re
import subprocess

import pytest
import urllib3

from tests.docs.pages import ROOT, blocks
from tests.worlds.live import BIN, environment


def uv(folder, *words):
    subprocess.run([BIN / "uv", "-q", *words], cwd=folder, check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, as pip would from an index."""
    folder = tmp_path_factory.mktemp("dist")
    uv(folder, "build", "--out-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


def install(folder, requirement):
    uv(folder, "venv", "--python", BIN / "python", "venv")
    uv(folder, "pip", "install", "-p", "venv", "-c", ROOT / "constraints.txt", requirement)


def test_the_wheel_serves_a_job_and_the_console_outside_the_checkout(wheel, tmp_path):
    install(tmp_path, wheel)
    there = {"cwd": tmp_path, "env": environment(tmp_path, PATH=os.defpath), "text": True}
    there["env"].pop("PYTHONPATH", None)
    without_extra = ["venv/bin/python", "-c", "import duetime.cdk"]
    assert "duetime[cdk]" in subprocess.run(without_extra, capture_output=True, **there).stderr
    command = ["venv/bin/duetime", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **there) as server:
        try:
            welcome = ""
            while "--wait" not in welcome and (line := server.stdout.readline()):
                welcome += line
            assert (tmp_path / ".duetime/api-key").read_text().strip() not in welcome
            first_job = welcome.splitlines()[-1].replace("3s", "0")
            assert "succeeded" in subprocess.check_output(first_job, shell=True, **there)
            url = re.match(r"Duetime is serving (\S+)", welcome)[1]
            page = urllib3.request("GET", f"{url}/console/login").data.decode()
            sheet = re.search(r'rel="stylesheet" href="(.+?)"', page)[1]
            assert "text/css" in urllib3.request("GET", url + sheet).headers["Content-Type"]
        finally:
            server.terminate()
            server.communicate()
    assert server.returncode == 0


def test_the_wheel_synthesizes_the_docs_app_with_no_checkout_and_no_docker(wheel, tmp_path):
    install(tmp_path, f"{wheel}[cdk]")
    app, handler, *_ = (
        c for kind, c in blocks(ROOT / "docs/add-to-a-cdk-app.md") if kind == "python"
    )
    (tmp_path / "app.py").write_text(app)
    (tmp_path / "src").mkdir()
    (tmp_path / "src/mail.py").write_text(handler)
    variables = {"CDK_OUTDIR": "out", "CDK_DOCKER": "false", "UV_PYTHON_DOWNLOADS": "never"}
    env = os.environ | variables | {"PYTHONPATH": ""}
    subprocess.run(["venv/bin/python", "app.py"], cwd=tmp_path, env=env, check=True)

    resources = json.loads((tmp_path / "out/Shop.template.json").read_text())["Resources"]
    properties = [resource.get("Properties", {}) for resource in resources.values()]
    functions = [each for each in properties if each.get("Handler", "").startswith("functions.")]
    (key,) = {each["Code"]["S3Key"] for each in functions}
    bundle = tmp_path / "out" / f"asset.{key.removesuffix('.zip')}"
    modules = [each["Handler"].removesuffix(".handler").replace(".", "/") for each in functions]
    assert [(bundle / f"{module}.py").exists() for module in modules] == [True] * 5
    assert (bundle / "duetime/aws/worker.py").exists()
    assert list(bundle.glob("pydantic_core/*cpython-313-aarch64*.so"))
    assert not (bundle / "duetime/cdk").exists()
