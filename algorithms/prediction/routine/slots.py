"""The division of the day into time slots, and the numbering of those slots across dates."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays.types import FloatArray, IndexArray
from ...display.summary import HtmlSummarized, Summary
from ...errors import TrackMinerError
from ...timestamps.time_zones import DAY_S, HOUR_S, to_weekday

MAX_SLOTS = 96
"""The maximum number of slots in a day: one for each quarter of an hour."""
_MINUTES_PER_DAY = DAY_S // 60
_TIME_OF_DAY_PATTERN = re.compile(r"(\d{1,2})(?:[:：]([0-5]\d)|(\.\d{1,6}))?h?", re.A)
"""Matches 7, 7h, 7:30 or 7.5. The groups are the hour, the minutes and the decimal part of the hour."""


@dataclass(frozen=True)
class Slots(HtmlSummarized):
    """A division of the day into consecutive time slots.

    Each slot ends where the next starts. A slot that spans midnight belongs to the date on which it
    starts. A *period* is one slot on one date.

    Parameters
    ----------
    starts : sequence of numbers, default 0, 6, 9, 12, 14 and 18 hours
        The start of each slot after midnight: in hours if no value exceeds 24, and otherwise in seconds.
        Each must be a whole minute. The default is that of Hu, Zhu and Ma (2017).

    Examples
    --------
    >>> Slots((0, 6, 18)).labels
    ['00:00-06:00', '06:00-18:00', '18:00-24:00']
    """

    starts: tuple[int, ...] = tuple(HOUR_S * hour for hour in (0, 6, 9, 12, 14, 18))
    """The start of each slot in seconds after midnight, ascending."""

    def build_summary(self) -> Summary:
        """Return the labels of the slots."""
        return Summary("Slots", {"labels": ", ".join(self.labels)})

    def __post_init__(self) -> None:
        values = np.asarray(self.starts)
        if values.ndim != 1 or not len(values) or values.dtype.kind not in "iuf":
            raise _make_invalid_slots_error(str(self.starts))
        starts_s = np.round(values * HOUR_S if values.max() <= 24 else values)
        unique_starts_s = np.unique(starts_s % DAY_S)
        is_valid = (starts_s % 60 == 0) & (starts_s >= 0) & (starts_s <= DAY_S)
        if not is_valid.all() or len(unique_starts_s) > MAX_SLOTS:
            raise _make_invalid_slots_error(str(self.starts))
        object.__setattr__(self, "starts", tuple(unique_starts_s.astype(int).tolist()))

    @classmethod
    def parse(cls, text: str) -> Slots:
        """Parse `text`, which lists slot boundaries or ranges of hours.

        A part of the day that the ranges do not cover becomes a slot too.

        >>> Slots.parse("22-6, 6-9:30").labels
        ['06:00-09:30', '09:30-22:00', '22:00-06:00']
        """
        tokens = re.split(r"[\s,;，；、\-\u2013]+", text.strip().strip("[],;"))
        matches = [_TIME_OF_DAY_PATTERN.fullmatch(token) for token in tokens]
        boundary_minutes = [
            round(60 * (int(match[1]) + float(match[3] or 0))) + int(match[2] or 0)
            for match in matches
            if match
        ]
        # Boundaries that are out of order wrap around, so their slots add up to more than a day.
        slot_minutes = np.diff(boundary_minutes) % _MINUTES_PER_DAY
        if (
            not all(matches)
            or max(boundary_minutes) > _MINUTES_PER_DAY
            or slot_minutes.sum() > _MINUTES_PER_DAY
        ):
            raise _make_invalid_slots_error(text)
        return cls(tuple(60 * minute for minute in boundary_minutes))

    @property
    def hours_text(self) -> str:
        """The slot boundaries in hours, as a user would type them, such as '0,6,18,24'."""
        boundaries_s = self.starts if self.starts[0] else (*self.starts, DAY_S)
        return ",".join(f"{boundary_s / HOUR_S:g}" for boundary_s in boundaries_s)

    def __len__(self) -> int:
        return len(self.starts)

    def __str__(self) -> str:
        return ",".join(map(_format_time_of_day, self.starts))

    @cached_property
    def labels(self) -> list[str]:
        """The label of each slot, such as '06:00-09:00'."""
        ends_s = [*self.starts[1:], self.starts[0] or DAY_S]
        return [
            f"{_format_time_of_day(start_s)}-{_format_time_of_day(end_s)}"
            for start_s, end_s in zip(self.starts, ends_s, strict=True)
        ]

    def to_period_index(self, wall_time: FloatArray) -> IndexArray:
        """Return the period that contains each `wall_time`, which is in local seconds since 1970.

        A period index is `day * len(self) + slot_index`, where `day` counts days since 1970-01-01.
        """
        minute = np.floor(wall_time / 60).astype(np.int64)
        day = minute // _MINUTES_PER_DAY
        # Minutes before the first start get -1, which selects the last slot of the previous day.
        slot_index_by_minute = (
            np.searchsorted(self.starts, 60 * np.arange(_MINUTES_PER_DAY), side="right") - 1
        )
        return day * len(self) + slot_index_by_minute[minute - _MINUTES_PER_DAY * day]

    def get_period_start_time(self, period_index: IndexArray) -> IndexArray:
        """Return the start of each period, in whole local seconds since 1970."""
        day, slot_index = np.divmod(period_index, len(self))
        return day * DAY_S + np.array(self.starts)[slot_index]

    def get_weekday(self, period_index: IndexArray) -> IndexArray:
        """Return the day of the week on which each period starts; 0 is Monday."""
        return to_weekday(period_index // len(self))


def _make_invalid_slots_error(text: str) -> TrackMinerError:
    """Return the error for a `text` that is not a valid list of slot boundaries."""
    return TrackMinerError(
        "`slots` is '{text}', which is not a valid list of time slots. List the hours at which the "
        "slots start, such as 0,6,9,12,14,18,24 or 22,6,7:30,17. The hours must be in "
        "chronological order, span at most 24 hours and define at most {max_count} slots.",
        text=text[:200],
        max_count=MAX_SLOTS,
    )


def _format_time_of_day(time_of_day_s: int) -> str:
    """Format seconds after midnight as HH:MM."""
    return f"{time_of_day_s // HOUR_S:02}:{time_of_day_s // 60 % 60:02}"
