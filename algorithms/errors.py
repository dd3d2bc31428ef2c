"""The core's exception types, the translation marker, and the import of optional libraries."""

from __future__ import annotations

import importlib
import warnings
from pathlib import Path
from typing import Any

_CORE_DIRECTORY = str(Path(__file__).parent)
"""Warnings are attributed to the first stack frame outside this directory."""


class TrackMinerError(ValueError):
    """An error in the input or the parameters, which the user can correct.

    Parameters
    ----------
    template : str
        The message, with `str.format` placeholders. It is stored apart from `values` so that the
        QGIS side can translate it. A name between backticks is a Python parameter, which a tool
        replaces by the label in its dialog.
    **values : object
        The value of each placeholder.

    Examples
    --------
    >>> str(TrackMinerError("No field named {name}.", name="t"))
    'No field named t.'
    """

    def __init__(self, template: str, **values: object) -> None:
        super().__init__(template.format(**values))
        self.template = template
        self.values = values

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle `template` and `values`, so that a Dask worker can return the error."""
        return _restore_error, (type(self), self.template, self.values)


def _restore_error(
    error_type: type[TrackMinerError], template: str, values: dict[str, object]
) -> TrackMinerError:
    """Rebuild a pickled error without calling the constructor of the subclass `error_type`."""
    error = error_type.__new__(error_type)
    TrackMinerError.__init__(error, template, **values)
    return error


class MissingLibraryError(TrackMinerError):
    """A required Python package is missing or too old. `values["package"]` is its name."""


def warn_at_caller(message: str, category: type[Warning]) -> None:
    """Issue a warning that points to the line of the script that called the core."""
    warnings.warn(message, category, stacklevel=2, skip_file_prefixes=(_CORE_DIRECTORY,))


def mark_for_translation(text: str) -> str:
    """Return `text` unchanged, and mark it for extraction into the translation catalog.

    Use it for text that is stored in English and translated only where it is displayed.
    """
    return text


def import_dependency(module_name: str) -> Any:
    """Import and return the module `module_name` of a library that may not be installed.

    Raises
    ------
    MissingLibraryError
        If the import fails.
    """
    try:
        return importlib.import_module(module_name)
    except ImportError as error:
        raise create_missing_library_error(module_name) from error


def create_missing_library_error(module_name: str) -> MissingLibraryError:
    """Return the error for a failed import of `module_name`. It names the top-level package."""
    return MissingLibraryError(
        "This needs the Python package {package}, which is not installed.",
        package=module_name.partition(".")[0],
    )
