"""The folder's own files on a full disk."""

import errno
from pathlib import Path

import pytest

from duetime.core.errors import Unavailable
from duetime.core.settings import Settings
from duetime.local.folder import Folder


@pytest.fixture
def folder(tmp_path):
    Folder(tmp_path).create()
    return Folder(tmp_path)


def fill_disk(monkeypatch):
    def write_text(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", write_text)


def test_a_key_that_cannot_be_written_is_named_and_is_made_later(folder, monkeypatch):
    with monkeypatch.context() as full:
        fill_disk(full)
        with pytest.raises(Unavailable, match="api-key: No space left"):
            folder.operator_key()
    assert folder.operator_key().startswith("dt_")


def test_a_restart_needs_no_space_and_leaves_no_stale_settings(folder, monkeypatch):
    key = folder.operator_key()
    folder.remember(Settings())
    fill_disk(monkeypatch)
    folder.create()
    folder.remember(Settings())
    assert (folder.operator_key(), folder.settings_file.exists()) == (key, True)
    folder.remember(Settings(public_url="https://elsewhere.example"))
    assert not list(folder.home.glob("settings*"))
