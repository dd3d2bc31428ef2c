"""The base class of the tools, and their metadata and toolbox groups."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, ClassVar, override

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ...algorithms.progress import use_cancel_callback
from ..display import use_display_settings
from ..libraries import get_install_instructions, has_library, require_libraries
from ..parameters.builders import get_updating_output_id, is_report_parameter
from ..parameters.shared import create_display_parameters
from ..text import tr
from .input_reader import InputReader
from .lifecycle import AlgorithmLifecycle, PreparedRun
from .log import ToolLog
from .output_writer import OutputWriter
from .parameter_values import ParameterValues
from .progress import ProgressSteps

ICON_DIRECTORY = Path(__file__).parents[1] / "icons"
type ParameterOrOutputDefinition = QgsProcessingParameterDefinition | QgsProcessingOutputDefinition


class ToolGroup(Enum):
    """A group in the Processing toolbox. Its value is the group id and the name of its icon."""

    PREPARE = "prepare"
    STOPS = "stops"
    TRAVEL = "travel"
    PATTERNS = "patterns"
    COMPANIONS = "companions"
    ANOMALIES = "anomalies"
    PREDICT = "predict"
    EVALUATE = "evaluate"

    @property
    def title(self) -> str:
        """The translated name of the group. Its number orders the toolbox, which sorts by name."""
        return {
            ToolGroup.PREPARE: tr("1. Import and check the data"),
            ToolGroup.STOPS: tr("2. Where do objects stop?"),
            ToolGroup.TRAVEL: tr("3. Where do they travel?"),
            ToolGroup.PATTERNS: tr("4. What do they usually do?"),
            ToolGroup.COMPANIONS: tr("5. Who meets whom?"),
            ToolGroup.ANOMALIES: tr("6. What is unusual?"),
            ToolGroup.PREDICT: tr("7. What happens next?"),
            ToolGroup.EVALUATE: tr("8. How accurate are the predictions?"),
        }[self]


@dataclass(frozen=True)
class ToolMetadata:
    """The translated texts that describe a tool, and its toolbox group."""

    title: str
    group: ToolGroup
    summary: str
    """One sentence: the toolbox's tooltip, and the start of the help."""
    details: str
    """The rest of the help, as paragraphs separated by blank lines."""
    tags: str
    """Comma-separated keywords for the toolbox search."""


class Tool(AlgorithmLifecycle, QgsProcessingAlgorithm):
    """The base class of the Processing algorithms."""

    tool_id: ClassVar[str]
    """The id after `trackminer:`. Scripts and saved models refer to it, so it never changes."""

    def create_metadata(self) -> ToolMetadata:
        """Return the tool's title, group, help and tags."""
        raise NotImplementedError

    def declare_parameters(self) -> Iterable[ParameterOrOutputDefinition]:
        """Yield the parameter definitions, in dialog order, and the numeric output definitions."""
        raise NotImplementedError

    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        """Read `inputs`, run the analysis with `parameters`, and write the results to `outputs`.

        This may run on a background thread. Raise `TrackMinerError` for invalid input.
        """
        raise NotImplementedError

    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        """Return the Python packages that a run with `parameters` needs, and that QGIS may lack."""
        return ()

    @cached_property
    def metadata(self) -> ToolMetadata:
        """The cached result of `create_metadata`."""
        return self.create_metadata()

    @override
    def createInstance(self) -> Tool:
        return type(self)()

    @override
    def name(self) -> str:
        return self.tool_id

    @override
    def displayName(self) -> str:
        return self.metadata.title

    @override
    def group(self) -> str:
        return self.metadata.group.title

    @override
    def groupId(self) -> str:
        return self.metadata.group.value

    @override
    def tags(self) -> list[str]:
        return [
            tag.strip()
            for tag in f"{self.metadata.tags},{tr('track,trajectory,movement')}".split(",")
        ]

    @override
    def shortDescription(self) -> str:
        return self.metadata.summary

    @override
    def shortHelpString(self) -> str:
        paragraphs = [self.metadata.summary, *self.metadata.details.split("\n\n")]
        return "".join(f"<p>{escape(paragraph, quote=False)}</p>" for paragraph in paragraphs)

    @override
    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    @override
    def svgIconPath(self) -> str:
        return str(ICON_DIRECTORY / f"{self.groupId()}.svg")

    @override
    def initAlgorithm(self, configuration: Any = None) -> None:
        declarations = list(self.declare_parameters())
        declared_ids = {declaration.name() for declaration in declarations}
        for declaration in declarations:
            if isinstance(declaration, QgsProcessingOutputDefinition):
                self.addOutput(declaration)
                continue
            if is_report_parameter(declaration):
                # The Results Viewer lists it under this label.
                declaration.setDescription(tr("Report: {tool}").format(tool=self.displayName()))
                for parameter in create_display_parameters():
                    if parameter.name() not in declared_ids:
                        self.addParameter(parameter)
            self.addParameter(declaration)
        if any(definition.type() == "source" for definition in self.parameterDefinitions()):
            self.addOutput(
                QgsProcessingOutputNumber("NUM_SKIPPED", tr("Number of skipped input rows"))
            )

    @override
    def run_prepared(
        self,
        prepared: PreparedRun,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        output_set = prepared.output_set
        log = ToolLog(self, parameters, feedback)
        values = ParameterValues(self, parameters, context, output_set.staged_outputs, log)
        require_libraries(*self.get_required_libraries(values))
        if prepared.has_report and not has_library("plotly"):
            warning = tr(
                "The report will have no charts, because the Python package plotly is not installed."
            )
            log.warn(f"{warning} {get_install_instructions('plotly')}")
        for name, source in prepared.sources.items():
            is_stored_result = bool(get_updating_output_id(self.parameterDefinition(name)))
            if not source.feature_source.featureCount() and not is_stored_result:
                log.warn_no_features(name, source.is_unfiltered)
        progress = ProgressSteps(feedback)
        inputs = InputReader(prepared.sources, values, progress, log)
        outputs = OutputWriter(output_set, progress)
        with (
            use_cancel_callback(progress.report_progress),
            use_display_settings(values.read_display_settings()),
        ):
            self.execute(values, inputs, outputs, progress, log)
        progress.report_progress(1)
        if self.outputDefinition("NUM_SKIPPED"):
            outputs.results.setdefault("NUM_SKIPPED", log.n_skipped)
        return {**outputs.results, **output_set.commit_outputs()}
