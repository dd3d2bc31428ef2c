"""An emulation, on Linux, of Windows' refusal to rename or replace an open file.

Loaded as a pytest plugin (`pytest -p support.windows_renames`), it applies to every test.
"""

import errno
import os
from contextlib import suppress
from pathlib import Path

import pytest


def list_open_files():
    """Return the set of paths, as text, for which this process has an open file descriptor."""
    paths = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # the descriptor was closed after it had been listed
            paths.add(str(descriptor.readlink()))
    return paths


def enable_windows_rename_rules(monkeypatch):
    """Make `os.replace` and `os.rename` raise `PermissionError` if either file is open."""
    replace_file = os.replace

    def replace_closed_file(source, target):
        if {os.path.realpath(source), os.path.realpath(target)} & list_open_files():
            raise PermissionError(errno.EACCES, "The file is in use by another process", source)
        replace_file(source, target)

    monkeypatch.setattr(os, "replace", replace_closed_file)
    monkeypatch.setattr(os, "rename", replace_closed_file)


@pytest.fixture(autouse=True)
def windows_renames(monkeypatch):
    """Apply `enable_windows_rename_rules` to every test, if this module is loaded as a plugin."""
    enable_windows_rename_rules(monkeypatch)
