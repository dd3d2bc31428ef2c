"""The role of each column in a table of fixes, and the normalization of column names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..arrays.types import AnyArray

type Columns = Mapping[str, AnyArray]
"""A table, as one array of shape (n_rows,) per column name: numbers, `datetime64`, text or bytes."""

COLUMN_ROLES = ("ids", "time", "clock", "x", "y", "z", "names", "error", "speed", "course")
"""The attributes of `ColumnMapping` that are column names. `make_tracks` has the same arguments."""
COORDINATE_ORDERS = ("auto", "lat,lon", "lon,lat")
"""The orders of two coordinates in one column."""


@dataclass(frozen=True)
class ColumnMapping:
    """The name of the column that has each role, or "" if there is none, and the columns' units."""

    ids: str = ""
    """The object id."""
    time: str = ""
    """The timestamp, or only the date if `clock` is set."""
    clock: str = ""
    """The time of day."""
    x: str = ""
    """The longitude or easting. If it equals `y`, that column holds both coordinates."""
    y: str = ""
    """The latitude or northing."""
    z: str = ""
    """The height, in units of `z_unit_m`."""
    names: str = ""
    """The display name of the object."""
    error: str = ""
    """The reported position error."""
    speed: str = ""
    """The reported speed."""
    course: str = ""
    """The reported course, in degrees."""
    time_format: str = ""
    """The format of `time`, or "" if the time parser needs none."""
    coordinate_order: str = "auto"
    """One of `COORDINATE_ORDERS`, for a column that holds both coordinates."""
    z_unit_m: float = 1.0
    """The length of one unit of `z`."""
    error_kind: str = "auto"
    """One of `ERROR_KINDS`."""
    speed_unit: str = "auto"
    """One of `SPEED_UNITS`."""
    negative_course_offset_deg: float = 0.0
    """The angle to add to a negative `course`, if that is not 360."""
    has_one_object: bool = False
    """Whether the layout has one object per file, whatever the values of its columns."""
    has_ids_per_source: bool = False
    """Whether a value of `ids` identifies an object only within one file."""
    layout: str = ""
    """The name of the known layout that the table has, such as "Movebank"."""
    missing_codes: tuple[tuple[str, float], ...] = ()
    """Pairs of a role and a number that means "no value" in its column."""

    @property
    def column_names(self) -> dict[str, str]:
        """The column name of each role that has one."""
        return {role: name for role in COLUMN_ROLES if (name := getattr(self, role))}

    def count_required_cells(self, header: Iterable[str]) -> int:
        """Return the number of leading columns of `header` that include the id, time and position."""
        names = {self.ids, self.time, self.clock, self.x, self.y}
        return max((count for count, name in enumerate(header, 1) if name in names), default=0)


def split_words(name: str) -> str:
    """Return the words of the column `name` in lower case, without accents, joined by spaces.

    >>> split_words("CollarID"), split_words("# Höhe [m]"), split_words("UTCDate")
    ('collar id', 'hohe m', 'utc date')
    """
    letters = unicodedata.normalize("NFKD", name)
    name = "".join(letter for letter in letters if not unicodedata.combining(letter))
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def normalize_name(name: str) -> str:
    """Return the column `name` in lower case, with only its letters and digits."""
    return split_words(name).replace(" ", "")
