"""A versioned `.npz` file format for arrays with JSON metadata. Reading a file runs no code.

A `PerObjectValue` is a setting with a separate value for each moving object.
"""

from __future__ import annotations

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays.types import AnyArray
from ..errors import TrackMinerError
from .per_object import PerObjectValue


def write_archive(
    path: Path, file_format: str, metadata: dict[str, Any], arrays: dict[str, AnyArray]
) -> None:
    """Write `metadata` and `arrays` to `path` atomically.

    After a failure or a power loss, `path` is either the previous file or the complete new one.

    Parameters
    ----------
    path : Path
        The destination. A symbolic link is followed, and an existing file keeps its permissions.
    file_format : str
        A name and a version, such as "ledger/1".
    metadata : dict
        JSON-serializable values. A `PerObjectValue` is written as its median.
    arrays : dict of str to array
        Arrays of dtype object must hold text or numbers. They are stored in the JSON header,
        because numpy would pickle them.
    """
    object_columns = {
        name: array.tolist() for name, array in arrays.items() if array.dtype.kind == "O"
    }
    header = {"format": file_format, "about": metadata, "labels": object_columns}
    header_bytes = json.dumps(header, default=_encode_per_object_value).encode()
    binary_arrays: dict[str, Any] = {
        name: arrays[name] for name in arrays.keys() - object_columns.keys()
    }
    target_path = Path(os.path.realpath(path))
    temporary_path = target_path.with_name(f".{target_path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with temporary_path.open("wb") as file:
            with suppress(OSError):  # The file is new, or the file system has no permissions.
                shutil.copymode(target_path, temporary_path)
            np.savez(file, trackminer=np.frombuffer(header_bytes, np.uint8), **binary_arrays)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target_path)
        _sync_directory(target_path.parent)
    except OSError as error:
        raise TrackMinerError(
            "The output {path} could not be written: {reason}", path=path, reason=error.strerror
        ) from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def _encode_per_object_value(value: object) -> float:
    """Return the median of a `PerObjectValue`, and reject any other type as `json` does."""
    if not isinstance(value, PerObjectValue):
        raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
    return float(value)


def _sync_directory(directory: Path) -> None:
    """Make a rename in `directory` durable. Windows and some network file systems cannot."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def read_archive(
    path: Path, file_format: str
) -> Iterator[tuple[dict[str, Any], dict[str, AnyArray]]]:
    """Yield the metadata and the arrays that `write_archive` wrote to `path`.

    This is a context manager so that an exception in the `with` block, which decodes the values, is
    also reported as a damaged file.

    Raises
    ------
    TrackMinerError
        If the file cannot be opened, is damaged, or has another format than `file_format`.
    """
    try:
        with np.load(path, allow_pickle=False) as file:
            header = json.loads(file["trackminer"].tobytes())
            if header["format"] != file_format:
                raise TrackMinerError(
                    "The file {path} has the format {actual}, but this release of TrackMiner "
                    "expects {expected}. Check that it is the right file, or update the plugin.",
                    path=path,
                    actual=str(header["format"])[:80],
                    expected=file_format,
                )
            binary_arrays = {name: file[name] for name in file.files if name != "trackminer"}
        object_arrays = {
            name: np.array(items, dtype=object) for name, items in header["labels"].items()
        }
        yield header["about"], {**binary_arrays, **object_arrays}
    except TrackMinerError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise TrackMinerError(
            "The file {path} cannot be opened: {reason}", path=path, reason=error.strerror
        ) from error
    except Exception as error:  # A damaged archive can raise nearly any exception.
        raise TrackMinerError(
            "The file {path} is damaged, or was not written by TrackMiner. Check that it is the "
            "right file, or restore it from a backup.",
            path=path,
        ) from error
