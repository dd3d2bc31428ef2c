"""The settings of `mine_folder`, and the description of a run that each of its steps receives.

A run is the processing of one set of input files with one set of settings, and may span several
interrupted calls of `mine_folder`. A step is a function that `mine_folder` runs as one resumable
task. A stay is a period in which an object remains within a small radius. An encounter is a period
in which two objects are close, and a daily co-occurrence is a pair's total time together on one
day. The `declare_*` functions return dataclass fields that `Settings` validates and converts.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from ..data import settings
from ..data.settings import Settings
from ..segmentation.stays import STAY_METHODS
from ..timestamps.time_zones import parse_time_zone
from .files import FileLayout
from .workspace import Workspace


@dataclass(frozen=True)
class FolderSettings(Settings):
    """Settings of `mine_folder`. Omitted ones are derived from all input files together.

    Parameters
    ----------
    stay_radius : float, optional
        The radius within which an object must remain for a stay, in meters.
    stay_duration : float or timedelta, optional
        The minimum duration of a stay, in seconds.
    stay_method : str, default "auto"
        The stay detection method, as `StayRule.method`.
    max_gap : float or timedelta, optional
        The longest time between two fixes across which a track is continuous, in seconds.
    distance : float, optional
        The maximum distance between two objects in an encounter or a daily co-occurrence, in meters.
    zone_name : str, default "UTC"
        The time zone whose midnights separate the days.
    watch_start : datetime, str or float, optional
        Earlier fixes are the training data for anomaly detection, and later ones are scored. A number
        is Unix seconds. By default the training data is about the first half of the fixes, and at most
        about five million.

    Examples
    --------
    >>> FolderSettings(watch_start="1970-01-02").watch_start
    86400.0
    """

    stay_radius: float | None = settings.declare_distance()
    stay_duration: float | None = settings.declare_duration()
    stay_method: str = settings.declare_choice(STAY_METHODS)
    max_gap: float | None = settings.declare_duration()
    distance: float | None = settings.declare_distance()
    zone_name: str = "UTC"
    watch_start: float | None = settings.declare_timestamp()

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_time_zone(self.zone_name)


@dataclass(frozen=True)
class BatchJob:
    """The inputs of one run. It is small, because Dask sends it to a worker with every step."""

    workspace: Workspace
    """Where the steps store their results."""
    input_directory: Path
    """The resolved directory of the input files."""
    input_paths: tuple[Path, ...]
    """The input files, sorted. A file index refers to this order."""
    layout: FileLayout
    """The column names and formats of the input files."""
    settings: FolderSettings
    """The user's settings, without derived values."""
    target_fixes_per_shard: int
    """The approximate size of a shard: a set of objects whose fixes are processed together."""

    @property
    def file_names(self) -> list[str]:
        """The `input_paths` relative to `input_directory`, as valid Unicode with `/`."""
        paths = (path.relative_to(self.input_directory).as_posix() for path in self.input_paths)
        return [os.fsencode(path).decode(errors="replace") for path in paths]


def format_part_name(prefix: str, index: int) -> str:
    """Return the name of the file for one input file, shard or day, such as "tracks-000003".

    `prefix` must consist of lowercase letters and underscores, for `ownership.py` to recognize the file.
    """
    return f"{prefix}-{index:06}"
