"""The structure of a report, and its rendering as HTML with the Jinja template `page.html`.

A report is a title, a summary and a sequence of sections. All text fields hold translated plain
text, which the template escapes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from ...algorithms.errors import import_dependency
from ..libraries import has_library
from ..text import tr
from .charts import PlotlyFigure
from .columns import TableColumn
from .thumbnail_maps import SvgDrawing


@dataclass(frozen=True)
class Section:
    """The base class of the sections of a report."""

    macro_name: ClassVar[str]
    """The macro in `page.html` that renders the section's content."""
    title: str
    """The heading."""
    caption: str
    """The explanation below the heading. It may be empty."""
    width: Literal["third", "half", "full"] = field(default="full", kw_only=True)
    """The part of the page width that the section occupies on a wide screen."""
    starts_page: bool = field(default=False, kw_only=True)
    """Whether the section starts a new page when the report is printed."""


@dataclass(frozen=True)
class ChartSection(Section):
    """An interactive chart. It is omitted if plotly is not installed."""

    macro_name = "render_chart"
    figure: PlotlyFigure
    """The result of `charts.create_figure`."""


@dataclass(frozen=True)
class TableSection(Section):
    """A table, followed by the descriptions of its columns."""

    macro_name = "render_table"
    columns: Sequence[TableColumn]
    """The columns, all of the same length. Without columns, only the title and caption are shown."""


@dataclass(frozen=True)
class DefinitionSection(Section):
    """A list of terms with their definitions or values."""

    macro_name = "render_definitions"
    definitions: Mapping[str, str]
    """The text to show beside each term."""


class GridCell(NamedTuple):
    """One cell of a `GridSection`."""

    text: str
    background_color: str
    """A CSS color."""


@dataclass(frozen=True)
class GridSection(Section):
    """A compact grid of colored cells, with row and column headings."""

    macro_name = "render_grid"
    column_headings: Sequence[str]
    """The heading of each column of cells."""
    rows: Sequence[tuple[str, Sequence[GridCell]]]
    """The heading and the cells of each row."""


class MapAnnotation(NamedTuple):
    """A paragraph beside a map, about one feature of that map."""

    color: str
    """The CSS color of the feature, which `heading` is shown in."""
    heading: str
    text: str


@dataclass(frozen=True)
class MapSection(Section):
    """A thumbnail map, optionally with a timeline and annotations beside it."""

    macro_name = "render_map"
    map_drawing: SvgDrawing
    """The map."""
    timeline_drawing: SvgDrawing | None = None
    """The timeline, or None for a map alone."""
    annotations: Sequence[MapAnnotation] = ()
    """The paragraphs below the timeline."""


@dataclass(frozen=True)
class Report:
    """The content of one HTML report."""

    title: str
    """The main heading."""
    summary: str
    """The main result, in a few sentences."""
    sections: Sequence[Section] = ()
    """The sections, in reading order."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """The formatted value of each setting of the analysis, by its label. They form the last section."""
    warnings: Sequence[str] = ()
    """The limitations of the result, which are highlighted below `summary`."""

    def render_html(self) -> str:
        """Return the report as one HTML document, which embeds plotly.js if it has charts."""
        sections = list(self.sections)
        if not has_library("plotly"):
            sections = [section for section in sections if not isinstance(section, ChartSection)]
        if self.settings:
            sections.append(DefinitionSection(tr("Settings"), "", self.settings))
        has_charts = any(isinstance(section, ChartSection) for section in sections)
        plotly_script = import_dependency("plotly.offline").get_plotlyjs() if has_charts else ""
        template_source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
        environment = import_dependency("jinja2").Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        return environment.from_string(template_source).render(
            report=self, sections=sections, plotly_script=plotly_script
        )
