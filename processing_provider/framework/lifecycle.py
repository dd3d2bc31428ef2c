"""The lifecycle that tools and bundled models share: validate, open, run, commit and reload."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, override

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterNumber,
    QgsProperty,
    QgsVectorLayer,
)

from ...algorithms.errors import TrackMinerError, create_missing_library_error
from ..datasources.locations import DataLocation
from ..libraries import require_libraries
from ..parameters.builders import get_updating_output_id, is_report_parameter
from ..readers.field_detection import FieldSelection
from ..sources.opening import is_uri, open_input_source
from ..sources.source import InputSource
from ..text import tr
from ..writers.destinations import is_table_to_create
from ..writers.loaded_layers import LoadedLayers
from ..writers.output_set import OutputSet
from ..writers.staging import recover_directory
from .dialog import create_dialog_with_field_detection
from .messages import format_error_message

_AlgorithmBase = QgsProcessingAlgorithm if TYPE_CHECKING else object


@dataclass(frozen=True)
class PreparedRun:
    """The inputs and outputs of one run, opened on the main thread for use on any thread."""

    sources: dict[str, InputSource]
    """The input layers that are set, by parameter id."""
    uri_layers: dict[str, QgsVectorLayer]
    """The input layers that were given as URIs. A model passes them on, to open each only once."""
    output_set: OutputSet
    has_report: bool


class AlgorithmLifecycle(_AlgorithmBase):  # type: ignore[misc,valid-type]
    """A mixin for Processing algorithms, which implement `run_prepared`."""

    def run_prepared(
        self,
        prepared: PreparedRun,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        """Run the algorithm, commit `prepared.output_set`, and return the results."""
        raise NotImplementedError

    @override
    def createCustomParametersWidget(self, parent: Any = None) -> Any:
        return create_dialog_with_field_detection(self, parent)

    @override
    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        # QGIS would open and scan each URI, but accepts an expression without evaluating it.
        placeholders = {
            definition.name(): QgsProperty.fromExpression("''")
            for definition in self.parameterDefinitions()
            if isinstance(definition, QgsProcessingParameterFeatureSource)
            and (
                is_uri(parameters.get(definition.name()))
                or _is_new_result(definition, parameters, context)
            )
        }
        return super().checkParameterValues({**parameters, **placeholders}, context)

    @override
    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        # This runs on the main thread, which owns the layers. QGIS would only log an exception from
        # here, so `processAlgorithm` raises it.
        self._loaded_layers = LoadedLayers(context)
        self._written_locations: list[DataLocation] = []
        self._field_selection: FieldSelection | None = None
        self._prepared: PreparedRun | None = None
        self._preparation_error = ""
        try:
            require_libraries()
            self._prepared = self._prepare_run(parameters, context)
        except TrackMinerError as error:
            self._preparation_error = format_error_message(error, self)
        return True

    @override
    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        prepared = self._prepared
        self._prepared = None  # so that the inputs are closed when this call returns
        if prepared is None:
            raise QgsProcessingException(self._preparation_error)
        try:
            require_libraries(has_report=prepared.has_report)
            prepared.output_set.open(context)
            results = self.run_prepared(
                prepared, parameters, context, feedback or QgsProcessingFeedback()
            )
        except TrackMinerError as error:
            raise QgsProcessingException(format_error_message(error, self)) from None
        except ModuleNotFoundError as error:
            library_error = create_missing_library_error(error.name or "")
            raise QgsProcessingException(format_error_message(library_error, self)) from None
        except MemoryError:
            raise QgsProcessingException(
                tr(
                    "There is not enough memory to process this input. Run the tool on a subset of the "
                    "layer, such as fewer objects or a shorter period."
                )
            ) from None
        finally:
            prepared.output_set.close()
        self._written_locations = prepared.output_set.list_written_locations()
        return results

    @override
    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        if self._field_selection:
            self._field_selection.store_in_project(context.project())
        self._loaded_layers.reload_layers(self._written_locations)
        return {}

    def _prepare_run(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> PreparedRun:
        sources = {}
        layers = {}
        for definition in self.parameterDefinitions():
            name = definition.name()
            if isinstance(definition, QgsProcessingParameterNumber):
                _validate_number(definition, parameters.get(name), context)
            elif isinstance(definition, QgsProcessingParameterFeatureSource) and not _is_new_result(
                definition, parameters, context
            ):
                source, layer = self._open_source(definition, parameters.get(name), context)
                if source is not None:
                    sources[name] = source
                if layer is not None:
                    layers[name] = layer
        self._field_selection = FieldSelection.from_parameters(self, parameters, context, layers)
        output_set = OutputSet(self, parameters, context, sources, self._loaded_layers)
        for name in sources:
            definition = self.parameterDefinition(name)
            if get_updating_output_id(definition):
                # Another process may have replaced the stored result since QGIS loaded it.
                # `output_set` has recorded its version, and detects any later change.
                self._loaded_layers.reload_layers(sources[name].locations[:1])
                reopened, _ = self._open_source(definition, parameters[name], context)
                sources[name] = reopened or sources[name]
        return PreparedRun(
            sources,
            {name: layer for name, layer in layers.items() if is_uri(parameters.get(name))},
            output_set,
            has_report=any(
                is_report_parameter(self.parameterDefinition(name))
                for name in output_set.staged_outputs
            ),
        )

    def _open_source(
        self,
        definition: QgsProcessingParameterFeatureSource,
        value: Any,
        context: QgsProcessingContext,
    ) -> tuple[InputSource | None, QgsVectorLayer | None]:
        """Open an input layer, after recovering what a killed run left in its directory."""
        opened = open_input_source(self, value, definition.name(), context)
        if opened is None:
            if value or not definition.flags() & Qgis.ProcessingParameterFlag.Optional:
                raise TrackMinerError(
                    "{parameter} cannot be opened as a layer. Choose a vector layer, or check the path "
                    "or URI. For a file of tracks that QGIS cannot open, run 'Import tracks'.",
                    parameter=definition.name(),
                )
            return None, None
        source, layer = opened
        if layer is None:
            return opened
        self._loaded_layers.add_layer(layer)
        path = source.locations[0].path if source.locations else None
        if path and recover_directory(path.parent) and not layer.isEditable():
            layer.reload()
            return open_input_source(self, value, definition.name(), context) or opened
        return opened


def _is_new_result(
    definition: QgsProcessingParameterFeatureSource,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
) -> bool:
    """Return whether the input `definition` is a result to update that this run creates.

    A scheduled job can therefore use the same parameters in its first run as in later ones.
    """
    output_id = get_updating_output_id(definition)
    return bool(output_id) and is_table_to_create(
        parameters.get(definition.name()), parameters.get(output_id), context
    )


def _validate_number(
    definition: QgsProcessingParameterNumber, value: Any, context: QgsProcessingContext
) -> None:
    """Check the bounds of `value`. QGIS's own check accepts NaN, and any result of an expression."""
    if isinstance(value, QgsProperty):
        value = value.value(context.expressionContext())[0]
    if not value and value != 0:
        return
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not definition.minimum() <= number <= definition.maximum():
        raise TrackMinerError(
            "{parameter} is {value}, and must be a number from {min_value:g} to {max_value:g}.",
            parameter=definition.name(),
            value=str(value)[:80],
            min_value=definition.minimum(),
            max_value=definition.maximum(),
        )
