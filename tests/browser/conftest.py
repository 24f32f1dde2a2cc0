"""A real server, and the system's Chromium to look at it."""

import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from duetime import Client

# These keep Chromium from calling home.
FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
tenant_numbers = count()
expect.set_options(timeout=20_000)


def without_styles(line):
    return re.sub(r"\x1b\[[\d;]*m", "", line)


@contextmanager
def running(*arguments):
    """A `duetime` command that serves, with the sign-in link that it printed to its terminal."""
    command = [Path(sys.executable).with_name("duetime"), *arguments]
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdout=theirs) as process, os.fdopen(ours) as terminal:
        os.close(theirs)
        lines = map(without_styles, terminal)
        try:
            link = next(line.strip() for line in lines if "/console/login?" in line)
            url = link.partition("/console")[0]
            yield SimpleNamespace(link=link, url=url, process=process, lines=lines)
        finally:
            process.terminate()


# For a module and no longer: while Playwright is open, its thread can run no other event loop.
@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("the browser tests need Chromium, and there is none on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS.split())


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with running("serve", "--path", folder, "--port", "0") as server:
        server.key = (folder / ".duetime" / "api-key").read_text().strip()
        yield server


@pytest.fixture
def demo(browser):
    with running("demo") as demo:
        yield demo


@pytest.fixture
def visitor(browser):
    """A page in Tokyo. A script's error, or anything that the policy blocks, fails the test."""
    with browser.new_context(timezone_id="Asia/Tokyo", locale="en-GB") as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        yield page
        assert faults == []


@pytest.fixture
def client(server):
    """The operator, in a tenant that no other test uses."""
    with Client(server.url, server.key) as operator:
        tenant = operator.tenants.put(f"t{next(tenant_numbers)}")
        yield operator.within(tenant.tenant_id)


@pytest.fixture
def key(client):
    return client.keys.create("owner").key


@pytest.fixture
def page(visitor, server, key):
    """Signed in as that tenant's owner, by keyboard."""
    visitor.goto(server.url)
    visitor.get_by_label("API key").fill(key)
    visitor.keyboard.press("Enter")
    expect(visitor).to_have_url(re.compile("/console$"))
    return visitor
