"""smoke.py and upgrade.py take minutes, so pytest collects them only when it is given their names.

Run them with `make test-deploy` and `make test-upgrade`.
"""

import shutil
import signal

import pytest

from tests.emulator.ministack import running


@pytest.fixture(scope="module")
def ministack(tmp_path_factory, request):
    # The emulator has a process group of its own, so a terminated run must still stop it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = tmp_path_factory.mktemp("ministack")
    try:
        with running(folder) as ministack:
            yield ministack
    finally:
        if request.session.testsfailed:
            print((folder / "ministack.log").read_text()[-20_000:])
        shutil.rmtree(folder)
