"""The exclusive file lock between processes and threads."""

import subprocess
import sys

from support.tracks import REPOSITORY_ROOT
from trackminer.algorithms.file_lock import FileLock


def test_acquire_fails_until_holder_releases(tmp_path):
    holder = FileLock(tmp_path / "a.lock")
    contender = FileLock(tmp_path / "a.lock")

    assert holder.acquire()
    assert not contender.acquire()
    holder.release()
    assert contender.acquire()
    contender.release()

    assert not list(tmp_path.iterdir())


def test_acquire_succeeds_after_holding_process_is_killed(tmp_path):
    script = (
        "import pathlib, runpy, sys;"
        "lock = runpy.run_path(sys.argv[1])['FileLock'](pathlib.Path(sys.argv[2]));"
        "print(lock.acquire(), flush=True); input()"
    )
    lock = FileLock(tmp_path / "a.lock")
    command = [
        sys.executable,
        "-c",
        script,
        REPOSITORY_ROOT / "algorithms" / "file_lock.py",
        lock.path,
    ]

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"True"
        assert not lock.acquire()
        holder.kill()

    assert lock.acquire()
    lock.release()
