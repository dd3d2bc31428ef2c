"""Short summaries of objects: as text for `repr`, and as HTML for notebooks."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date, timedelta, tzinfo
from numbers import Real
from pathlib import PurePath
from typing import Any

import numpy as np

from ..arrays.types import AnyArray

PREVIEW_ROW_COUNT = 5
"""The number of rows of a table that a summary shows."""
_MAX_LINE_WIDTH = 100
"""The width, in characters, of a text summary."""
_MAX_CELL_WIDTH = 40
"""The number of characters at which the text of one value is truncated."""
_MAX_HTML_CELL_WIDTH = 200
"""The same limit in an HTML table, which scrolls horizontally."""
_SIGNIFICANT_DIGIT_COUNT = 7
"""The precision of floats, which resolves about 10 m in a longitude."""
_MAX_LISTED_ITEM_COUNT = 8
"""The number of items of a list, such as object ids, that a summary shows."""


@dataclass(frozen=True)
class Summary:
    """The contents of a summary, independent of its format."""

    title: str
    """The class name, and the size of the object."""
    properties: Mapping[str, str] = field(default_factory=dict)
    """The formatted value of each property, by name."""
    columns: Mapping[str, AnyArray] = field(default_factory=dict)
    """The columns of a table, of which the first `PREVIEW_ROW_COUNT` rows are shown."""

    def format_text(self) -> str:
        """Return the title, the properties, and as many columns as fit `_MAX_LINE_WIDTH`."""
        lines: list[str] = []
        omitted_names: list[str] = []
        for name, column in self.columns.items():
            cells = [_truncate_text(name), *_format_preview_cells(column, _MAX_CELL_WIDTH)]
            width = max(map(len, cells)) + 2
            if omitted_names or (lines and len(lines[0]) + width > _MAX_LINE_WIDTH):
                omitted_names.append(name)
            else:
                lines = lines or [""] * len(cells)
                lines = [line + cell.rjust(width) for line, cell in zip(lines, cells, strict=True)]
        properties = {"more columns": format_list(omitted_names), **self.properties}
        for name, value in properties.items():
            if value:
                lines += textwrap.wrap(
                    f"  {name}: {value}", _MAX_LINE_WIDTH, subsequent_indent="    ", max_lines=3
                )
        return "\n".join([self.title, *lines])

    def format_html(self) -> str:
        """Return an HTML fragment. It sets no colors, so it follows the notebook's theme."""
        parts = [f"<p><strong>{html.escape(self.title)}</strong></p>"]
        if self.columns:
            cells = [
                _format_preview_cells(column, _MAX_HTML_CELL_WIDTH)
                for column in self.columns.values()
            ]
            rows = "".join(_format_html_row("td", row) for row in zip(*cells, strict=True))
            parts.append(
                '<div style="overflow-x: auto; white-space: nowrap"><table class="dataframe">'
                f"<thead>{_format_html_row('th', self.columns)}</thead>"
                f"<tbody>{rows}</tbody></table></div>"
            )
        if rows := "".join(
            f'<tr><th style="text-align: left">{html.escape(name)}</th>'
            f'<td style="text-align: left">{html.escape(value)}</td></tr>'
            for name, value in self.properties.items()
            if value
        ):
            parts.append(f"<table>{rows}</table>")
        return f"<div>{''.join(parts)}</div>"


class HtmlSummarized:
    """Base class that shows `build_summary()` in a notebook, and leaves `repr` unchanged."""

    def build_summary(self) -> Summary:
        """Return the summary. By default it lists the fields of a dataclass."""
        values = get_field_values(self)
        return Summary(type(self).__name__, {name: format_value(values[name]) for name in values})

    def _repr_html_(self) -> str:
        return self.build_summary().format_html()


class Summarized(HtmlSummarized):
    """Base class whose `repr` is `build_summary()` too, even in a subclass that is a dataclass."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # `dataclass` generates a `__repr__` unless the class itself has one.
        cls.__repr__ = vars(cls).get("__repr__", Summarized.__repr__)  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return self.build_summary().format_text()


def get_field_values(instance: Any) -> dict[str, Any]:
    """Return the public fields of a dataclass by name, or no fields for any other `instance`."""
    return {
        item.name: getattr(instance, item.name)
        for item in (fields(instance) if is_dataclass(type(instance)) else ())
        if item.repr and not item.name.startswith("_")
    }


def is_scalar(value: Any) -> bool:
    """Return whether `value` is a number, a boolean, a text, a path or a time zone."""
    return isinstance(value, (Real, np.bool_, str, PurePath, tzinfo))


def format_value(value: Any) -> str:
    """Return a short text for `value`. An array or a large object is described by its size or type."""
    if isinstance(value, np.ndarray):
        return f"array of shape {value.shape}"
    if isinstance(value, (list, tuple)):
        return format_list([format_value(item) for item in value]) or "()"
    if isinstance(value, Summarized):
        return value.build_summary().title
    if isinstance(value, HtmlSummarized):
        arguments = value.build_summary().properties.items()
        texts = (f"{name}={text}" for name, text in arguments if text != "None")
        return f"{type(value).__name__}({', '.join(texts)})"
    if isinstance(value, Real) and not isinstance(value, (int, np.integer)):
        digit_count = max(_SIGNIFICANT_DIGIT_COUNT, len(f"{abs(float(value)):.0f}"))
        return f"{float(value):.{digit_count}g}"
    is_printable = value is None or is_scalar(value) or isinstance(value, date | timedelta)
    return str(value) if is_printable else type(value).__name__


def format_list(items: Sequence[object] | AnyArray) -> str:
    """Join the first `_MAX_LISTED_ITEM_COUNT` of `items`, and state how many are omitted.

    >>> format_list(range(10))
    '0, 1, 2, 3, 4, 5, 6, 7, ... (2 more)'
    """
    text = ", ".join(_truncate_text(str(item)) for item in items[:_MAX_LISTED_ITEM_COUNT])
    omitted_count = len(items) - _MAX_LISTED_ITEM_COUNT
    return f"{text}, ... ({omitted_count:,} more)" if omitted_count > 0 else text


def _format_preview_cells(column: AnyArray, max_width: int) -> list[str]:
    """Return the text of the first rows of `column`, followed by "..." if it has more."""
    values = column[:PREVIEW_ROW_COUNT]
    if values.dtype.kind == "M":
        values = values if values.dtype == "M8[D]" else values.astype("M8[s]")
        cells = [text if text == "NaT" else text.replace("T", " ") for text in values.astype(str)]
    else:
        cells = [_truncate_text(format_value(value), max_width) for value in values.tolist()]
    return cells + ["..."] * (len(column) > len(values))


def _truncate_text(text: str, max_width: int = _MAX_CELL_WIDTH) -> str:
    """Return `text` on one line of at most `max_width` characters."""
    text = " ".join(text.split())
    return text if len(text) <= max_width else f"{text[: max_width - 3]}..."


def _format_html_row(tag: str, cells: Iterable[str]) -> str:
    """Return a table row with each of `cells` escaped, in an element named `tag`."""
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"
