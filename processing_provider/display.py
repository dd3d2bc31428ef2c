"""The time zone and the units in which the current run shows values to the user.

`Tool` sets them from LOCAL_ZONE and KNOTS for the duration of a run, and the formatting functions in
`text` and `reports` read them. They never affect the numeric fields of an output layer.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, tzinfo
from typing import NamedTuple


class DisplaySettings(NamedTuple):
    """How times, speeds and distances are shown."""

    time_zone: tzinfo = UTC
    is_nautical: bool = False
    """Whether knots replace km/h, and nautical miles replace kilometers."""


_DEFAULT_SETTINGS = DisplaySettings()
_current_settings = ContextVar("display_settings", default=_DEFAULT_SETTINGS)


def get_display_settings() -> DisplaySettings:
    """Return the settings of the run on this thread, or UTC and metric units outside a run."""
    return _current_settings.get()


@contextmanager
def use_display_settings(settings: DisplaySettings) -> Iterator[None]:
    """Make `get_display_settings` return `settings` on this thread, within the `with` block."""
    token = _current_settings.set(settings)
    try:
        yield
    finally:
        _current_settings.reset(token)


def replace_display_settings(settings: DisplaySettings) -> None:
    """Use `settings` for the rest of the enclosing `use_display_settings` block."""
    _current_settings.set(settings)
