"""Drawing the geometry of a table on matplotlib axes, in longitude and latitude or planar units.

A path is a line, or one ring of a polygon. A shape is a point, a line, or all rings of a polygon.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays.operations import compute_group_index
from ..arrays.types import AnyArray, FloatArray, IndexArray
from ..errors import import_dependency
from ..geometry.geodesy import is_on_earth
from ..geometry.shapes import LINE, POINT, POLYGON, Geometry
from .colors import build_color_scale

_COLOR_COLUMN_NAMES = (
    *("cluster_id", "reason", "bound", "method", "object_id", "id", "group_id", "kind"),
    *("n_trips", "count", "n_visits", "n_objects", "probability"),
)
"""The first of these columns that a table has colors its shapes by default."""
_SIZE_COLUMN_NAMES = {
    POINT: ("n_visits", "probability", "duration_s"),
    LINE: ("count", "probability"),
    POLYGON: (),
}
"""The first of these columns that a table has sets the area of its points or the width of its lines."""
_MARKER_AREA_RANGE_PT2 = (12.0, 200.0)
_LINE_WIDTH_RANGE_PT = (0.8, 4.0)
_MIN_VISIBLE_EXTENT_FRACTION = 0.008
"""A line or polygon that spans less of the map gets a dot."""
_MAX_SMALL_SHAPE_COUNT = 1000
"""More small shapes, such as steps or grid cells, are visible together, and get no dots."""
_FIGURE_SIZE_IN = (8, 6)
_MAX_ASPECT_LATITUDE_DEG = 85
"""Limits the aspect ratio of a map near a pole."""


def draw_map(
    geometry: Geometry,
    columns: Mapping[str, AnyArray],
    column_name: str | None,
    ax: Any,
    *,
    legend: bool = True,
    figsize: tuple[float, float] = _FIGURE_SIZE_IN,
    **style: Any,
) -> Any:
    """Draw a shape for each row of `columns`, and return the axes. `Table.plot` describes the options."""
    if ax is None:
        ax = import_dependency("matplotlib.pyplot").subplots(figsize=figsize, layout="constrained")[
            1
        ]
    scale_options = {name: style.pop(name, None) for name in ("cmap", "vmin", "vmax")}
    color = style.pop("color", None)
    column_name = column_name or _find_column_name(columns, _COLOR_COLUMN_NAMES)
    vertices = _unwrap_vertices(geometry, ax)
    shape_offsets = _get_shape_offsets(geometry)
    shape_index = geometry.shape_index
    if shape_index is None:
        shape_index = np.arange(len(shape_offsets) - 1)
    first_x = np.append(vertices[:, 0], np.nan)[shape_offsets[:-1]]
    has_shape = (np.diff(shape_offsets) > 0) & np.isfinite(first_x)
    row_index = np.flatnonzero(has_shape[shape_index])
    sizes = None
    if size_name := _find_column_name(columns, _SIZE_COLUMN_NAMES[geometry.geometry_type]):
        sizes = np.nan_to_num(np.ma.filled(columns[size_name].astype(float), 0))
        sizes = sizes / (sizes.max(initial=0) or 1)
        # Small markers are drawn over large ones, and wide lines over thin ones.
        sort_key = -sizes if geometry.geometry_type == POINT else sizes
        row_index = row_index[np.argsort(sort_key[row_index], kind="stable")]
        sizes = sizes[row_index]
    if len(row_index):
        if color is None and column_name:
            scale = build_color_scale(column_name, columns[column_name], **scale_options)
            color = scale.row_colors[row_index]
            if legend:
                scale.draw_legend(ax)
        draw_shapes = _DRAW_FUNCTIONS[geometry.geometry_type]
        color = "C0" if color is None else color
        draw_shapes(ax, geometry, vertices, shape_index[row_index], color, sizes, dict(style))
        if geometry.geometry_type != POINT:
            _mark_small_shapes(ax, vertices, shape_offsets, shape_index[row_index], color)
    _format_axes(ax, is_on_earth(geometry.space))
    return ax


def _find_column_name(columns: Mapping[str, AnyArray], names: tuple[str, ...]) -> str | None:
    """Return the first of `names` that is in `columns`."""
    return next((name for name in names if name in columns), None)


def _get_shape_offsets(geometry: Geometry) -> IndexArray:
    """Return the vertex bounds of each shape, of shape (n_shapes + 1,)."""
    if geometry.offsets is None:
        return np.arange(len(geometry.x) + 1)
    if geometry.multipolygon_offsets is None:
        return geometry.offsets
    return geometry.offsets[geometry.multipolygon_offsets]


def _unwrap_vertices(geometry: Geometry, ax: Any) -> FloatArray:
    """Return x and y, of shape (n_vertices, 2), such that no shape jumps at the antimeridian.

    Longitudes run from 0 to 360 if those on `ax` do, or if that halves the width of a new map.
    """
    x = geometry.x
    finite_x = x[np.isfinite(x)]
    if is_on_earth(geometry.space) and len(finite_x):
        is_eastward = (
            ax.dataLim.x1 > 180 and ax.dataLim.x0 >= 0
            if np.isfinite(ax.dataLim.x1)
            else np.ptp(finite_x) > 180 and np.ptp(finite_x % 360) < np.ptp(finite_x) / 2
        )
        x = x % 360 if is_eastward else x
        offsets = _get_shape_offsets(geometry)
        wrap_count = np.cumsum(np.nan_to_num(np.round(-np.diff(x, prepend=x[0]) / 360)))
        x = x + 360 * (wrap_count - wrap_count[offsets[compute_group_index(offsets)]])
    return np.column_stack([x, geometry.y])


def _draw_points(
    ax: Any,
    geometry: Geometry,
    vertices: FloatArray,
    shape_index: IndexArray,
    color: Any,
    sizes: FloatArray | None,
    style: dict[str, Any],
) -> None:
    """Draw the points `shape_index`. `sizes`, from 0 to 1, scales the areas of their markers."""
    area_pt2 = np.interp(0 if sizes is None else sizes, (0, 1), _MARKER_AREA_RANGE_PT2)
    defaults = {"linewidth": 0 if sizes is None else 0.4, "edgecolor": "white", "alpha": 0.8}
    options = _merge_style({"s": style.pop("markersize", area_pt2), **defaults, "zorder": 3}, style)
    ax.scatter(*vertices[shape_index].T, color=color, **options)


def _draw_lines(
    ax: Any,
    geometry: Geometry,
    vertices: FloatArray,
    shape_index: IndexArray,
    color: Any,
    sizes: FloatArray | None,
    style: dict[str, Any],
) -> None:
    """Draw the lines `shape_index`. `sizes`, from 0 to 1, scales their widths."""
    offsets = _get_shape_offsets(geometry)
    start_index = offsets[shape_index]
    stop_index = offsets[shape_index + 1]
    width_pt = 1.2 if sizes is None else np.interp(sizes, (0, 1), _LINE_WIDTH_RANGE_PT)
    defaults = {"color": color, "linewidth": width_pt, "capstyle": "round", "alpha": 0.8}
    options = _merge_style(defaults | {"zorder": 2}, style)
    lines = [vertices[start:stop] for start, stop in zip(start_index, stop_index, strict=True)]
    ax.add_collection(import_dependency("matplotlib.collections").LineCollection(lines, **options))


def _draw_polygons(
    ax: Any,
    geometry: Geometry,
    vertices: FloatArray,
    shape_index: IndexArray,
    color: Any,
    sizes: FloatArray | None,
    style: dict[str, Any],
) -> None:
    """Draw the polygons `shape_index`. Multipolygons, which may overlap, are more transparent."""
    path_class = import_dependency("matplotlib.path").Path
    ring_offsets = np.asarray(geometry.offsets)
    codes = np.full(len(vertices), path_class.LINETO)
    codes[ring_offsets[:-1]] = path_class.MOVETO
    if geometry.is_hole is not None:
        # Matplotlib leaves a ring unfilled only if it runs opposite to the ring around it.
        for is_hole, (start, stop) in zip(
            geometry.is_hole, itertools.pairwise(ring_offsets), strict=True
        ):
            x, y = (vertices[start:stop] - vertices[start]).T
            if (x[:-1] @ y[1:] > x[1:] @ y[:-1]) == is_hole:
                vertices[start:stop] = vertices[start:stop][::-1].copy()
    offsets = _get_shape_offsets(geometry)
    slices = [slice(offsets[index], offsets[index + 1]) for index in shape_index]
    alpha = 0.8 if geometry.is_hole is None else 0.35
    options = _merge_style(
        {"facecolor": color, "edgecolor": color, "linewidth": 0.8, "alpha": alpha}, style
    )
    collection = import_dependency("matplotlib.collections").PolyCollection([], **options)
    collection.set_verts_and_codes(
        [vertices[part] for part in slices], [codes[part] for part in slices]
    )
    ax.add_collection(collection)


def _mark_small_shapes(
    ax: Any, vertices: FloatArray, shape_offsets: IndexArray, shape_index: IndexArray, color: Any
) -> None:
    """Draw a dot on each of the shapes `shape_index`, just drawn, that is too small to be visible."""
    start_index = shape_offsets[:-1][np.diff(shape_offsets) > 0]
    extents = np.fmax.reduceat(vertices, start_index) - np.fmin.reduceat(vertices, start_index)
    extent = extents.max(axis=1)[start_index.searchsorted(shape_offsets[shape_index])]
    is_small = extent <= _MIN_VISIBLE_EXTENT_FRACTION * max(ax.dataLim.size)
    if 0 < is_small.sum() <= _MAX_SMALL_SHAPE_COUNT:
        ax.scatter(
            *vertices[shape_offsets[shape_index[is_small]]].T,
            s=_MARKER_AREA_RANGE_PT2[0],
            color=color[is_small] if np.ndim(color) == 2 else color,
            linewidth=0,
            alpha=ax.collections[-1].get_alpha(),
            zorder=ax.collections[-1].get_zorder(),
        )


_DRAW_FUNCTIONS = {POINT: _draw_points, LINE: _draw_lines, POLYGON: _draw_polygons}


def _merge_style(defaults: dict[str, Any], style: dict[str, Any]) -> dict[str, Any]:
    """Return `defaults` overridden by `style`, which may use matplotlib's aliases, such as `lw`."""
    collection_class = import_dependency("matplotlib.collections").Collection
    return defaults | import_dependency("matplotlib.cbook").normalize_kwargs(
        style, collection_class
    )


def _format_axes(ax: Any, is_geographic: bool) -> None:
    """Fit `ax` to its data, label it, and give a metre the same length in both directions."""
    ax.autoscale_view()
    aspect = 1.0
    if is_geographic and np.isfinite(ax.dataLim.y0):
        latitude_deg = min(abs(ax.dataLim.y0 + ax.dataLim.y1) / 2, _MAX_ASPECT_LATITUDE_DEG)
        aspect = 1 / np.cos(np.radians(latitude_deg))
    # Axes that share a limit cannot adjust it to the aspect ratio.
    is_shared = ax in ax.get_shared_x_axes() or ax in ax.get_shared_y_axes()
    ax.set_aspect(aspect, adjustable="box" if is_shared or not ax.get_autoscale_on() else "datalim")
    ax.set_xlabel(ax.get_xlabel() or ("longitude" if is_geographic else "x"))
    ax.set_ylabel(ax.get_ylabel() or ("latitude" if is_geographic else "y"))
    for axis in (ax.xaxis, ax.yaxis):
        if hasattr(formatter := axis.get_major_formatter(), "set_useOffset"):
            formatter.set_useOffset(False)
