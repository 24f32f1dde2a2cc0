import os
import re
import subprocess

import urllib3

from tests.docs.pages import ROOT
from tests.worlds.live import BIN, environment


def test_the_wheel_serves_a_job_and_the_console_outside_the_checkout(tmp_path):
    def uv(*words):
        subprocess.run([BIN / "uv", "-q", *words], cwd=tmp_path, check=True)

    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    uv("venv", "--python", BIN / "python", "venv")
    uv("pip", "install", "-p", "venv", "-c", ROOT / "constraints.txt", *tmp_path.glob("*.whl"))
    there = {"cwd": tmp_path, "env": environment(tmp_path, PATH=os.defpath), "text": True}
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
