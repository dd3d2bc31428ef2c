"""The colors of a map's shapes, and their legend or color bar, from one column of a table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays.types import AnyArray, FloatArray
from ..errors import import_dependency

_MISSING_VALUE_COLOR = "#9aa5b1"
_MAX_LEGEND_ENTRY_COUNT = 18
"""With more categories, the default colors repeat, and no legend is drawn."""
_CATEGORY_COLOR_INDICES = (0, 2, 4, 6, 8, 10, 12, 16, 18, 1, 3, 5, 7, 9, 11, 13, 17, 19)
"""The colors of matplotlib's "tab20", dark ones first, without the grays that mean "missing"."""
_ID_COLUMN_NAMES = ("id", "label", "object_a", "object_b", "from_place", "to_place", "state")
"""These columns, and those that end in "_id", are categories even if they hold numbers."""


@dataclass(frozen=True)
class ColorScale:
    """The color of each row, and what the legend needs to explain it."""

    column_name: str
    """The title of the legend or the color bar."""
    row_colors: FloatArray
    """Shape (n_rows, 4): red, green, blue and alpha."""
    colors_by_category: dict[str, Any] | None = None
    """The entries of the legend, for a column of categories."""
    mappable: Any = None
    """The `ScalarMappable` of the color bar, for a column of numbers or times."""
    is_time: bool = False
    """Whether the values of `mappable` are matplotlib dates."""

    def draw_legend(self, ax: Any) -> None:
        """Add a color bar or a legend beside `ax`."""
        if self.mappable is not None:
            # An inset follows the height of the map, which depends on its aspect ratio.
            bounds = (-0.2, 0, 0.03, 1) if ax.get_legend() else (1.03, 0, 0.03, 1)
            color_bar = ax.figure.colorbar(
                self.mappable,
                cax=ax.inset_axes(bounds),
                label=self.column_name,
                location="left" if ax.get_legend() else "right",
            )
            if self.is_time:
                dates = import_dependency("matplotlib.dates")
                color_bar.locator = dates.AutoDateLocator()
                color_bar.formatter = dates.ConciseDateFormatter(color_bar.locator)
        elif self.colors_by_category and len(self.colors_by_category) <= _MAX_LEGEND_ENTRY_COUNT:
            patches = import_dependency("matplotlib.patches")
            legend = ax.legend(
                [patches.Patch(color=color) for color in self.colors_by_category.values()],
                list(self.colors_by_category),
                title=self.column_name,
                loc="upper left",
                bbox_to_anchor=(1.2 if ax.child_axes else 1.01, 1),
                frameon=False,
                fontsize="small",
            )
            for text in legend.get_texts():
                text.set_parse_math(False)  # An id may contain dollar signs.


def build_color_scale(
    column_name: str,
    values: AnyArray,
    cmap: Any = None,
    vmin: float | None = None,
    vmax: float | None = None,
) -> ColorScale:
    """Return a continuous scale for numbers and times, and otherwise a color for each category.

    `cmap` is a matplotlib colormap or its name. `vmin` and `vmax` limit a continuous scale.
    """
    matplotlib = import_dependency("matplotlib")
    is_id = column_name.endswith("_id") or column_name in _ID_COLUMN_NAMES
    if is_id or values.dtype.kind not in "iufM":
        return _build_category_scale(matplotlib, column_name, values, cmap)
    is_time = values.dtype.kind == "M"
    numbers = import_dependency("matplotlib.dates").date2num(values) if is_time else values
    numbers = np.ma.masked_invalid(numbers.astype(float))
    colormap = matplotlib.colormaps.get_cmap(cmap).with_extremes(bad=_MISSING_VALUE_COLOR)
    mappable = matplotlib.cm.ScalarMappable(matplotlib.colors.Normalize(vmin, vmax), colormap)
    row_colors = mappable.to_rgba(numbers)
    return ColorScale(
        column_name, row_colors, mappable=mappable if numbers.count() else None, is_time=is_time
    )


def _build_category_scale(
    matplotlib: Any, column_name: str, values: AnyArray, cmap: Any
) -> ColorScale:
    """Return a color for each distinct value, in ascending order, and gray for a missing one."""
    items = [str(item) if isinstance(item, list) else item for item in values.tolist()]
    categories = sorted(
        (item for item in set(items) if item is not None and item == item and item != ""),
        key=lambda item: (str(type(item)), item),
    )
    color_index = np.arange(len(categories))
    colormap = matplotlib.colormaps.get_cmap(cmap or "tab20")
    if cmap is None:
        colors = colormap(np.take(_CATEGORY_COLOR_INDICES, color_index, mode="wrap"))
    elif colormap.N < 256:  # a qualitative colormap
        colors = colormap(color_index % colormap.N)
    else:
        colors = colormap(np.linspace(0, 1, len(categories)))
    colors = np.vstack([colors, matplotlib.colors.to_rgba(_MISSING_VALUE_COLOR)])
    index_by_category = {category: index for index, category in enumerate(categories)}
    codes = np.fromiter((index_by_category.get(item, -1) for item in items), np.int64, len(items))
    colors_by_category = dict(zip(map(str, categories), colors, strict=False))
    if (codes < 0).any():
        colors_by_category["(none)"] = colors[-1]
    return ColorScale(column_name, colors[codes], colors_by_category)
