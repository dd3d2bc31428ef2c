"""An exclusive lock between processes, and between threads of one process."""

from __future__ import annotations

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

_LOCK_HELD_ERRNOS = (errno.EACCES, errno.EAGAIN, errno.EDEADLK)
"""The error codes with which the platforms report that another holder has the lock."""


class FileLock:
    """An operating-system lock on the file `path`, which is released if its process is killed.

    The file exists only while the lock is held, or after its holder was killed.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = None

    def acquire(self) -> bool:
        """Acquire the lock without blocking. Return False if another holder has it."""
        while self._descriptor is None:
            descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
            try:
                if not _lock_descriptor(descriptor):
                    return False
                # The previous holder may have removed the file after this process opened it.
                with suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(descriptor), self.path.stat()):
                        self._descriptor = descriptor
            finally:
                if self._descriptor is None:
                    os.close(descriptor)
        return True

    def release(self) -> None:
        """Release the lock, if it is held, and remove its file."""
        if self._descriptor is None:
            return
        descriptor = self._descriptor
        self._descriptor = None
        # POSIX must remove the file while it is locked. Windows cannot remove an open file.
        if sys.platform == "win32":
            os.close(descriptor)
        with suppress(OSError):
            self.path.unlink()
        if sys.platform != "win32":
            os.close(descriptor)


def _lock_descriptor(descriptor: int) -> bool:
    """Lock the open file `descriptor` without blocking. Return False if it is already locked."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno not in _LOCK_HELD_ERRNOS:
            raise
        return False
    return True
