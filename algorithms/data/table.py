"""`Table`, the user-facing form of a result, and functions that build its columns."""

from __future__ import annotations

import copy
import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ..arrays.read_only import ReadOnlyFields, make_read_only
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, LabelArray
from ..display.maps import draw_map
from ..display.summary import (
    PREVIEW_ROW_COUNT,
    HtmlSummarized,
    Summarized,
    Summary,
    format_list,
    format_value,
    get_field_values,
    is_scalar,
)
from ..errors import TrackMinerError, import_dependency
from ..geometry.geodesy import is_on_earth
from ..geometry.shapes import POINT, Geometry
from ..progress import ProgressCallback, discard_progress
from .formatting import format_template
from .labels import lookup_object_names
from .track_columns import TrackColumns

OBJECT_NAME_COLUMNS = {
    "object_id": "object_name",
    "other_object_id": "other_object_name",
    "object_a": "name_a",
    "object_b": "name_b",
}
"""For each column of object ids, the column that holds the names of those objects."""
_BACKGROUND_STYLE: dict[str, Any] = {"color": "#d5dae0", "linewidth": 0.6, "zorder": 0}
"""The style of the tracks that are drawn behind a result."""
PLACE_NAME_COLUMNS = {
    "place_id": "place_name",
    "from_place": "from_name",
    "to_place": "to_name",
    "places": "place_names",
    "berth": "berth_name",
    "zone_a": "zone_name_a",
    "zone_b": "zone_name_b",
}
"""For each column of place ids, or of lists of them, the column that holds their names."""


@dataclass(frozen=True, eq=False)
class Table(ReadOnlyFields, Summarized):
    """Named columns, as listed in docs/fields.md, with an optional geometry for each row.

    Times are `datetime64` in UTC. A missing value is NaN, NaT, None or masked. The arrays are
    read-only, because they may share memory with the input; `to_frame()` returns an editable copy.

    Examples
    --------
    >>> table = Table({"object_id": np.array([7, 9]), "speed_kmh": np.array([12.5, 3.0])})
    >>> len(table), list(table.columns), table["speed_kmh"].tolist()
    (2, ['object_id', 'speed_kmh'], [12.5, 3.0])
    """

    columns: dict[str, AnyArray]
    """Arrays of shape (n_rows,), by column name."""
    shapes: Geometry | Callable[[ProgressCallback], Geometry] | None = None
    """The geometry of the rows, or a function that builds it if that is slow."""
    rows: IndexArray | None = None
    """Shape (n_rows,): the index of the input row that each row derives from, if there is one."""
    notes: dict[str, str] = field(default_factory=dict)
    """Descriptions of the columns whose names are not self-explanatory, by column name."""
    attributes: Any = None
    """The other columns of the input, as a pandas `DataFrame` that `rows` indexes, or None."""

    def __post_init__(self) -> None:
        super().__post_init__()
        columns = {name: make_read_only(column) for name, column in self.columns.items()}
        object.__setattr__(self, "columns", columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> AnyArray:
        if name in self.columns or name not in self._attribute_names:
            return self.columns[name]
        column = self.attributes[self._attribute_names[name]].iloc[self.rows]
        if getattr(column.dtype, "tz", None):
            column = column.dt.tz_convert(None)
        values = np.asarray(column)
        if values.dtype == object:
            values = column.to_numpy(dtype=object, na_value=None)
        return make_read_only(values)

    @property
    def _attribute_names(self) -> dict[str, Any]:
        """The labels of `attributes`, by their names in this table. A name in use gets "_input"."""
        labels_by_name: dict[str, Any] = {}
        for label in () if self.attributes is None else self.attributes.columns:
            name = str(label)
            while name in (*self.columns, *labels_by_name, *self._coordinate_names, "geometry"):
                name += "_input"
            labels_by_name[name] = label
        return labels_by_name

    @property
    def _coordinate_names(self) -> tuple[str, ...]:
        """The names that `to_frame` gives to the coordinates of points. Empty for other shapes."""
        if not isinstance(self.shapes, Geometry) or self.shapes.geometry_type != POINT:
            return ()
        return ("lon", "lat") if is_on_earth(self.shapes.space) else ("x", "y")

    @cached_property
    def geometry(self) -> Geometry | None:
        """The geometry of the rows, built on first access. None if the table has none."""
        return self.build_geometry()

    def build_geometry(self, progress: ProgressCallback = discard_progress) -> Geometry | None:
        """Return the geometry of the rows, and report to `progress` if it has to be built."""
        return self.shapes(progress) if callable(self.shapes) else self.shapes

    def select_columns(self, *names: str) -> Table:
        """Return a table with only the columns `names`, in that order."""
        return replace(self, columns={name: self[name] for name in names}, attributes=None)

    def with_object_names(self, names: Mapping[str, str]) -> Table:
        """Return a table with a column of object names after each column of object ids.

        `names` is keyed by the text of the id. An object that is not in it is named by its id.
        """
        return self._add_name_columns({**OBJECT_NAME_COLUMNS, "objects": "names"}, names)

    def with_place_names(self, names: Mapping[str, str]) -> Table:
        """Return a table with a column of place names after each column of place ids.

        `names` is the result of `Gazetteer.find_names`. A place that is not in it is named by its id.
        """
        return self._add_name_columns(PLACE_NAME_COLUMNS, names)

    def _add_name_columns(self, name_columns: dict[str, str], names: Mapping[str, str]) -> Table:
        """Insert the column `name_columns[id_column]` after each id column that the table has."""
        columns = {}
        for column_name, values in self.columns.items():
            columns[column_name] = values
            if column_name not in name_columns:
                continue
            if len(values) and isinstance(values[0], list):
                member_ids = np.array([item for items in values for item in items], dtype=object)
                offsets = np.cumsum([0, *map(len, values)])
                name_values = to_list_column(lookup_object_names(member_ids, names), offsets)
            else:
                ids = np.array(values.tolist(), object) if np.ma.isMaskedArray(values) else values
                name_values = lookup_object_names(ids, names)
            columns[name_columns[column_name]] = name_values
        return replace(self, columns=columns)

    def to_frame(self) -> Any:
        """Return a copy as a pandas `DataFrame`.

        Point geometries become the columns `lon` and `lat`, or `x` and `y` on a plane.
        """
        frame = self._build_frame()
        if isinstance(points := self.shapes, Geometry) and self._coordinate_names:
            x_name, y_name = self._coordinate_names
            point_index = slice(None) if points.shape_index is None else points.shape_index
            frame[x_name] = points.x[point_index]
            frame[y_name] = points.y[point_index]
        return frame

    def to_geoframe(self) -> Any:
        """Return a copy as a GeoPandas `GeoDataFrame`, in WGS 84, or with no CRS on a plane."""
        geopandas = import_dependency("geopandas")
        geometry = self.geometry
        if geometry is None:
            raise TrackMinerError("This table has no geometry. Use to_frame().")
        crs = "EPSG:4326" if is_on_earth(geometry.space) else None
        return geopandas.GeoDataFrame(self._build_frame(), geometry=geometry.to_shapely(), crs=crs)

    def _build_frame(self) -> Any:
        """Return a `DataFrame` with a copy of `columns`, followed by the rows of `attributes`."""
        pandas = import_dependency("pandas")
        columns = {name: _to_pandas_column(pandas, column) for name, column in self.columns.items()}
        for name, label in self._attribute_names.items():
            columns[name] = self.attributes[label].array.take(self.rows)
        return pandas.DataFrame(columns, copy=True)

    def plot(self, column: str | None = None, ax: Any = None, **style: Any) -> Any:
        """Draw the geometry as a matplotlib map, in longitude and latitude or in planar units.

        Parameters
        ----------
        column : str, optional
            The column that colors the shapes. By default it is the cluster, the object or a count.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new figure is created.
        **style
            `color` for one color, `cmap`, `vmin`, `vmax`, `legend=False`, `figsize`, `markersize`,
            and the properties of a matplotlib collection, such as `alpha` and `linewidth`.

        Returns
        -------
        matplotlib.axes.Axes
        """
        if self.geometry is None:
            raise TrackMinerError("This table has no geometry. Use to_frame().")
        columns = dict(self.columns)
        if column is not None:
            require_column_name("column", column, [*self.columns, *self._attribute_names])
            columns[column] = self[column]
        return draw_map(self.geometry, columns, column, ax, **style)

    def build_summary(self) -> Summary:
        """Return the number of rows, and the first rows."""
        row_count = len(self) if self.columns else 0
        title = format_template("Table: {count:,} {count:row|rows}", count=row_count)
        if isinstance(self.shapes, Geometry):
            title += f", {self.shapes.geometry_type} geometry"
        columns = dict(self.columns)
        if self.rows is not None:
            preview = replace(self, rows=self.rows[: PREVIEW_ROW_COUNT + 1])
            columns |= {name: preview[name] for name in self._attribute_names}
        return Summary(title, columns=columns)


def require_column_name(argument_name: str, value: Any, column_names: Sequence[Any]) -> None:
    """Raise an error that names `argument_name` unless `value` is one of `column_names`."""
    if not isinstance(value, str | int) or value not in column_names:
        raise TrackMinerError(
            "`{argument}` is '{value}', and must be the name of a column: {options}.",
            argument=argument_name,
            value=format_value(value),
            options=", ".join(map(str, column_names)),
        )


class TabularResult(Summarized):
    """Base class of results that have a main table. It provides their summary and their map."""

    PLOT_COLUMN: ClassVar[str | None] = None
    """The column that colors `plot()`, if the default of `Table.plot` does not suit the result."""

    @property
    def table(self) -> Table:
        """The main table, which subclasses define."""
        raise NotImplementedError

    def to_frame(self) -> Any:
        """Return the main table as a pandas `DataFrame`."""
        return self.table.to_frame()

    def to_geoframe(self) -> Any:
        """Return the main table as a GeoPandas `GeoDataFrame`."""
        return self.table.to_geoframe()

    def plot(self, column: str | None = None, ax: Any = None, **style: Any) -> Any:
        """Draw the main table, or else the first other table that has geometry, as a map.

        On a new figure, the tracks that the result holds are drawn behind it in gray.

        Parameters
        ----------
        column : str, optional
            The column that colors the shapes. By default it is the cluster, the object or a count.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new figure is created.
        **style
            The options of `Table.plot`.

        Returns
        -------
        matplotlib.axes.Axes
        """
        tables = (getattr(self, name) for name in ("table", *self._list_table_names()))
        table = next(
            (table for table in tables if isinstance(table, Table) and table.shapes is not None),
            None,
        )
        if table is None:
            raise TrackMinerError("This table has no geometry. Use to_frame().")
        is_new_figure = ax is None
        ax = table.plot(column or self.PLOT_COLUMN, ax, **style)
        if is_new_figure and (background := self._find_background()) is not None:
            background.plot(ax=ax, **_BACKGROUND_STYLE)
        return ax

    def _find_background(self) -> Any:
        """Return the first field that holds tracks, or else the table `context`, or None."""
        fields = get_field_values(self).values()
        tracks = next((value for value in fields if isinstance(value, TrackColumns)), None)
        return getattr(self, "context", None) if tracks is None else tracks

    def build_summary(self) -> Summary:
        """Return the first rows of the main table, the other tables, and the settings and counts."""
        table_summary = self.table.build_summary()
        properties = {"tables": format_list(self._list_table_names())} | {
            name: format_value(value)
            for name, value in get_field_values(self).items()
            if is_scalar(value)
            or (isinstance(value, HtmlSummarized) and not isinstance(value, Summarized))
        }
        title = table_summary.title.replace("Table", type(self).__name__, 1)
        return Summary(title, properties, table_summary.columns)

    def _list_table_names(self) -> list[str]:
        """Return the attributes other than `table` that have a table, without computing any."""
        properties = inspect.getmembers(
            type(self), lambda member: isinstance(member, property | cached_property)
        )
        names = [
            name
            for name, value in get_field_values(self).items()
            if isinstance(value, Table | TabularResult)
        ]
        for name, member in properties:
            getter: Any = member.fget if isinstance(member, property) else member.func
            if inspect.get_annotations(getter).get("return") in {"Table", Table}:
                names.append(name)
        return [name for name in names if name != "table" and not name.startswith("_")]


def _to_pandas_column(pandas: Any, column: AnyArray) -> Any:
    """Convert times to UTC timestamps and masked integers to nullable ones, and copy lists."""
    if column.dtype == "M8[ms]":
        return pandas.to_datetime(column, utc=True)
    if np.ma.isMaskedArray(column):
        return pandas.arrays.IntegerArray(np.ma.getdata(column), np.ma.getmaskarray(column))
    if column.dtype == object and len(column) and isinstance(column[0], list):
        return np.frompyfunc(copy.copy, 1, 1)(column)
    return column


def to_datetime_column(time: FloatArray) -> AnyArray:
    """Convert Unix seconds to `datetime64[ms]`. Values that are not finite become NaT."""
    is_missing = ~np.isfinite(time)
    time_ms = np.multiply(time, 1000.0)
    time_ms[is_missing] = 0
    column = np.rint(time_ms, out=time_ms).astype(np.int64).view("M8[ms]")
    column[is_missing] = np.datetime64("NaT", "ms")
    return column


def to_date_column(epoch_days: IndexArray | FloatArray) -> AnyArray:
    """Convert days since 1970-01-01 to `datetime64[D]`."""
    return epoch_days.astype("M8[D]")


def to_integer_column(values: FloatArray | IndexArray) -> IndexArray:
    """Convert `values` to an integer array that is masked where they are not finite."""
    is_finite = np.isfinite(values)
    return np.ma.masked_array(np.where(is_finite, values, 0).astype(np.int64), ~is_finite)


def make_row_numbers(row_count: int) -> IndexArray:
    """Return the integers from 1 to `row_count`."""
    return np.arange(1, row_count + 1, dtype=np.int64)


def to_category_column(categories: Sequence[str], codes: IndexArray | BoolArray) -> LabelArray:
    """Return `categories[code]` for each of `codes`. A boolean code counts as 0 or 1."""
    return np.array(categories, dtype=object)[np.asarray(codes, dtype=np.int64)]


def to_list_column(labels: LabelArray, offsets: IndexArray) -> LabelArray:
    """Return a column whose row `i` is the list `labels[offsets[i]:offsets[i + 1]]`."""
    items = labels.tolist()
    column = np.empty(len(offsets) - 1, dtype=object)
    for row_index, (start, stop) in enumerate(itertools.pairwise(offsets.tolist())):
        column[row_index] = items[start:stop]
    return column


def make_time_span_columns(start_time: FloatArray, end_time: FloatArray) -> dict[str, AnyArray]:
    """Return the columns `start_time`, `end_time` and `duration_s`, from Unix seconds."""
    return {
        "start_time": to_datetime_column(start_time),
        "end_time": to_datetime_column(end_time),
        "duration_s": np.round(end_time - start_time, 3),
    }


def format_category_note(categories: Sequence[str]) -> str:
    """Return the entry of `Table.notes` for a column whose values are `categories`."""
    return ", ".join(categories)
