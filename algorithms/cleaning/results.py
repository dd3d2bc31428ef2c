"""The public interface of outlier removal: `clean_tracks`, `wild_fixes` and their result.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.row` is each fix's row in the input. Screened
tracks have had their outliers removed, and a residual jump is an impossibly fast step that remains
in them.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.assembly import FAULT_REASONS, Fault
from ..data.formatting import KMH_PER_MPS
from ..data.per_object import FloatOrPerObject, ObjectSetting
from ..data.settings import DERIVED, validate_argument
from ..data.table import Table, TabularResult, to_category_column
from ..data.tracks import Tracks
from ..geometry.geodesy import compute_heading_deg
from ..parallel import fill_in_chunks
from ..progress import ProgressCallback, discard_progress
from ..sampling.defaults import derive_per_object_value
from .screening import (
    detect_faults,
    require_one_object_per_id,
    restore_removed_fixes,
    screen_tracks,
)


@dataclass(frozen=True)
class CleaningResult(TabularResult):
    """The result of `clean_tracks`: the retained fixes and the rejected input rows."""

    tracks: Tracks
    """The tracks without their outliers."""
    faults: IndexArray
    """Shape (n_input_rows,): the `Fault` of each row, which is 0 if the row was retained."""
    max_speed_mps: FloatOrPerObject
    """The speed limit that was passed, or else the one derived for each object."""
    n_outliers: int
    """The number of fixes that screening removed."""
    max_gap_s: float | None = None
    """After a longer step, a fix has no speed and no heading in `table`. None means no limit."""

    @property
    def n_marked_bad(self) -> int:
        """The number of rows that the layer's quality flag or the user's expression rejected."""
        return int(np.isin(self.faults, (Fault.MARKED_BAD, Fault.REJECTED_BY_EXPRESSION)).sum())

    @property
    def table(self) -> Table:
        """A row for each retained fix, with the motion from the previous fix."""
        fixes = self.tracks.fixes
        motion = compute_motion_columns(self.tracks)
        if self.max_gap_s:
            for name in ("speed_kmh", "heading"):
                motion[name][motion["step_s"] > self.max_gap_s] = np.nan
        return replace(fixes, columns={**fixes.columns, **motion})

    @property
    def rejected(self) -> Table:
        """A row for each rejected input row, with its index and the reason."""
        row_index = np.flatnonzero(self.faults)
        reasons = to_category_column(["", *FAULT_REASONS.values()], self.faults[row_index])
        return Table({"row": row_index, "reason": reasons}, rows=row_index)


def compute_motion_columns(tracks: Tracks) -> dict[str, FloatArray]:
    """Return the speed, heading, length and duration of the step into each fix, by column name.

    All four are NaN at the first fix of a track.
    """
    step_m = np.roll(tracks.step_m, 1)
    step_s = np.roll(tracks.step_s, 1)
    heading_deg = np.empty(tracks.n_fixes)
    end_points = tracks.points[1:]
    start_points = tracks.points[:-1]
    fill_in_chunks(
        heading_deg[1:],
        lambda chunk: compute_heading_deg(
            tracks.space, end_points[chunk], end_points[chunk] - start_points[chunk]
        ),
    )
    for column in (step_m, step_s, heading_deg):
        column[tracks.first_fix_index] = np.nan
    return {
        "speed_kmh": KMH_PER_MPS * step_m / step_s,
        "heading": heading_deg,
        "step_m": step_m,
        "step_s": step_s,
    }


def clean_tracks(
    tracks: Tracks,
    max_speed: float = DERIVED,
    progress: ProgressCallback = discard_progress,
    *,
    max_gap: float = DERIVED,
) -> CleaningResult:
    """Remove outliers, and compute the speed and heading at the remaining fixes.

    Parameters
    ----------
    tracks : Tracks
        The tracks to clean. They may already have been screened by `make_tracks`.
    max_speed : float, optional
        The speed in m/s that no remaining step may exceed. By default each fix is compared with its
        neighbors and with the typical speeds of its object.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.
    max_gap : float or timedelta, optional
        After a longer time without fixes, in seconds, speed and heading are NaN. By default they never are.

    Returns
    -------
    CleaningResult
        The cleaned `tracks`, the `table` of their fixes, and the table of `rejected` rows.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> tracks = make_tracks(None, [0, 60, 120, 180], [50, 8, 8.01, 8.02], [1, 1, 1, 1])
    >>> clean_tracks(tracks, max_speed=30).rejected["reason"].tolist()
    ['impossible jump']
    """
    max_speed = validate_argument(max_speed=max_speed)
    if max_speed is not None or not tracks.is_screened or tracks.removed is None:
        tracks = screen_tracks(
            _clear_screening_faults(restore_removed_fixes(tracks)), max_speed, progress
        )
        require_one_object_per_id(tracks)
    if tracks.faults is None or tracks.removed is None:
        raise ValueError("screened tracks must have the fields faults and removed")
    return CleaningResult(
        tracks,
        tracks.faults,
        max_speed or derive_per_object_value(tracks, ObjectSetting.MAX_SPEED),
        tracks.removed.n_fixes,
        validate_argument(max_gap=max_gap),
    )


def _clear_screening_faults(tracks: Tracks) -> Tracks:
    """Return a copy in which only the input rows that are not fixes of `tracks` have a fault."""
    if tracks.faults is None:
        return tracks
    faults = tracks.faults.copy()
    faults[tracks.row] = Fault.NONE
    return tracks.with_metadata(faults=faults)


def wild_fixes(
    tracks: Tracks, max_speed: float = DERIVED, progress: ProgressCallback = discard_progress
) -> BoolArray:
    """Return a mask of the outliers that screening would remove.

    Parameters
    ----------
    tracks : Tracks
        The tracks to test. `make_tracks` removes the outliers itself unless `screen` is False.
    max_speed : float, optional
        The speed in m/s that no remaining step may exceed. By default each fix is compared with its
        neighbors and with the typical speeds of its object.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.

    Returns
    -------
    ndarray of bool, shape (n_fixes,)
        True for each outlier.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> tracks = make_tracks(None, [0, 60, 120, 180], [50, 8, 8.01, 8.02], [1] * 4, screen=False)
    >>> wild_fixes(tracks, max_speed=30).tolist()
    [True, False, False, False]
    """
    return detect_faults(tracks, validate_argument(max_speed=max_speed), progress) > 0
