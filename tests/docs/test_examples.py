import subprocess
import sys

import pytest

from tests.docs.pages import ROOT
from tests.worlds.live import environment, live_server


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("reminder", ["The same job was moved: True", "Reminder: the dentist, sooner", "Erased 2"]),
        ("nightly_report", ["Writing stock", "The report succeeded: {'file': 'report-"]),
        ("metered_refresh", ["example-cafe owes 500 cents", "example-bank owes 0 cents"]),
    ],
)
def test_an_example_does_what_it_says(tmp_path, name, expected):
    # An example's only target is an endpoint of its own, on loopback.
    with live_server(tmp_path, deliver=True):
        program = [sys.executable, ROOT / f"examples/{name}.py"]
        output = subprocess.check_output(
            program, cwd=tmp_path, env=environment(tmp_path), text=True
        )
    assert [line for line in expected if line not in output] == []
