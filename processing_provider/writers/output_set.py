"""The outputs of one run of a tool or a model, which are validated and committed together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsWkbTypes,
)

from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ..datasources.gdal_access import GdalError
from ..datasources.locations import DataLocation, iter_layer_locations
from ..model_context import get_model_layers
from ..parameters.builders import (
    M_VALUES_FROM_INPUT,
    M_VALUES_FROM_TIME,
    M_VALUES_METADATA_KEY,
    TABLE_LAYER_TYPE,
    get_updating_output_id,
)
from ..schema.output_layer import RESERVED_FIELD_NAMES, OutputLayer
from ..sources.source import InputSource
from ..styles.apply import StyleFunction, apply_style_on_load, save_default_style
from .coercion import coerce_to_format
from .destinations import resolve_destination
from .file_writer import WriteError, create_conflict_error, create_write_error
from .formats import GEOPACKAGE, validate_geometry_support
from .loaded_layers import LoadedLayers
from .staged_files import FileBackedOutput, StagedFile
from .staged_output import StagedOutput
from .staged_tables import StagedTable, group_tables_by_container

_enclosing_output_set: ContextVar[OutputSet | None] = ContextVar(
    "enclosing_output_set", default=None
)
"""The outputs of the bundled model whose steps are running on this thread."""


@dataclass(frozen=True)
class _InPlaceUpdate:
    """The state of a stored result before the run that overwrites it."""

    input_id: str
    """The id of the input parameter that holds the stored result."""
    field_names: list[str]
    """The fields of the stored result, all of which the output must have."""
    version: str
    """The destination's `read_version` at the start, to detect a concurrent run."""


class OutputSet:
    """The staged outputs of one run. No output may overwrite another, or an input it does not update.

    Create it on the main thread. Then call `open`, the `write_*` methods, `commit_outputs` and, in
    any case, `close`. The `output_id` of each method is the id of a destination parameter.

    Parameters
    ----------
    algorithm, parameters, context
        The tool or model, its parameter values and its Processing context.
    sources
        The input layers, by parameter id.
    loaded_layers
        The layers that are open in QGIS, whose data an output may replace.
    """

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        sources: dict[str, InputSource],
        loaded_layers: LoadedLayers,
    ) -> None:
        self._algorithm = algorithm
        self._parameters = parameters
        self._loaded_layers = loaded_layers
        self.staged_outputs: dict[str, StagedOutput] = {}
        """The outputs that have a destination, by output id."""
        input_locations = _list_input_locations(algorithm, parameters, context, sources)
        updatable_inputs = {
            output_id: input_id
            for input_id in input_locations
            if (output_id := get_updating_output_id(algorithm.parameterDefinition(input_id)))
        }
        self._updates: dict[str, _InPlaceUpdate] = {}
        """The outputs that overwrite the input which they update, by output id."""
        for definition in algorithm.destinationParameterDefinitions():
            output_id = definition.name()
            input_id = updatable_inputs.get(output_id, "")
            previous_locations = input_locations.get(input_id, ())[:1]
            staged = resolve_destination(
                definition,
                parameters.get(output_id),
                context,
                previous_locations[0] if previous_locations else None,
            )
            if staged is None:
                continue
            self.staged_outputs[output_id] = staged
            if _has_overlap(staged.locations[:1], previous_locations):
                field_names = _list_stored_fields(sources[input_id]) if input_id in sources else []
                with _report_write_errors(staged):
                    self._updates[output_id] = _InPlaceUpdate(
                        input_id, field_names, staged.read_version()
                    )
        self._validate_destinations(input_locations, context)
        loaded_layers.require_unedited(_list_replaced_locations(self.staged_outputs.values()))
        for staged in self.staged_outputs.values():
            if isinstance(staged, StagedFile):
                with _report_write_errors(staged):
                    loaded_layers.require_replaceable(staged.locations)
        main_source = sources.get(algorithm.parameterDefinitions()[0].name())
        for output_id in self.staged_outputs:
            self._validate_format(output_id, main_source)
        self._written_outputs: dict[str, tuple[StyleFunction | None, int]] = {}
        """The style and the layer sort key of each output that has been written, by output id."""
        self._step_outputs: list[FileBackedOutput] = []
        """The written outputs of a model's steps, which are committed with those of the model."""

    @contextmanager
    def defer_step_commits(self) -> Iterator[None]:
        """Take over the files and tables that tools write within the block, to commit them together.

        A later step cannot read such an output.
        """
        token = _enclosing_output_set.set(self)
        try:
            yield
        finally:
            _enclosing_output_set.reset(token)

    def _take_step_outputs(self, step: OutputSet) -> None:
        """Move the file outputs of `step` here, except those that are outputs of the model."""
        staging_directories = {
            staged.staging_path.parent
            for staged in self.staged_outputs.values()
            if isinstance(staged, FileBackedOutput)
        }
        for output_id in list(step._written_outputs):
            staged = step.staged_outputs[output_id]
            if (
                isinstance(staged, FileBackedOutput)
                and staged.path.parent not in staging_directories
            ):
                del step.staged_outputs[output_id], step._written_outputs[output_id]
                self._step_outputs.append(staged)

    def open(self, context: QgsProcessingContext) -> None:
        """Lock every destination, and check that no other run has changed an updated result."""
        self._context = context
        for staged in self.staged_outputs.values():
            with _report_write_errors(staged):
                staged.open(context)
        for output_id, update in self._updates.items():
            with _report_write_errors(staged := self.staged_outputs[output_id]):
                if staged.read_version() != update.version:
                    raise create_conflict_error(staged.display_name)

    def write_layer(
        self,
        output_id: str,
        output: OutputLayer,
        style: StyleFunction | None,
        progress: ProgressCallback,
    ) -> None:
        """Write `output` to the staging location of `output_id`, with `style` as its style."""
        staged = self.staged_outputs[output_id]
        name_length = staged.file_format.max_field_name_length
        written_fields = {field.lower()[:name_length] for field in output.fields.names()}
        update = self._updates.get(output_id)
        if update and (
            lost_fields := [
                field for field in update.field_names if field.lower() not in written_fields
            ]
        ):
            raise TrackMinerError(
                "{parameter} would replace {other_parameter}, and lose the fields that were added "
                "to it: {fields}. Save the output under another name, or remove those fields.",
                parameter=output_id,
                other_parameter=update.input_id,
                fields=", ".join(lost_fields),
            )
        with _report_write_errors(staged):
            staged.write(coerce_to_format(output, staged.file_format), progress)
            if style and staged.file_format is GEOPACKAGE:
                save_default_style(staged.staging_uri, style)
        # Points are drawn above lines, and lines above polygons. Within one geometry type, a later
        # output, such as a summary, is drawn above an earlier one.
        dimension = QgsWkbTypes.geometryType(output.wkb_type).value
        self.mark_written(output_id, style, len(self._written_outputs) + 1 + 10 * (3 - dimension))

    def write_file(
        self, output_id: str, save: Callable[[Path], object], style: StyleFunction | None = None
    ) -> None:
        """Call `save` with the staging path of the file output `output_id`."""
        with _report_write_errors(staged := self.staged_outputs[output_id]):
            save(Path(staged.staging_uri))
        self.mark_written(output_id, style)

    def write_sidecar(self, output_id: str, save: Callable[[Path], None]) -> str:
        """Call `save` with the sidecar's path. Return its name if it is stored beside the layer."""
        with _report_write_errors(staged := self.staged_outputs[output_id]):
            return staged.write_sidecar(save)

    def write_state(self, output_id: str, save: Callable[[Path], None]) -> bool:
        """Store the file that `save` writes with the layer `output_id`. Return False if it cannot."""
        with _report_write_errors(staged := self.staged_outputs[output_id]):
            return staged.write_state(save)

    def try_append(self, output_id: str, deleted_feature_ids: list[int]) -> bool:
        """Make `output_id` append its rows, if it is a GeoPackage table that it updates in place.

        The commit then deletes `deleted_feature_ids` first. Return whether it will.
        """
        staged = self.staged_outputs[output_id]
        if (
            output_id in self._updates
            and isinstance(staged, StagedTable)
            and staged.file_format is GEOPACKAGE
        ):
            staged.deleted_feature_ids = deleted_feature_ids
            return True
        return False

    def mark_written(
        self, output_id: str, style: StyleFunction | None = None, sort_key: int = 0
    ) -> None:
        """Include `output_id` in the commit. A higher `sort_key` is higher in the layer tree."""
        self._written_outputs[output_id] = style, sort_key

    def commit_outputs(self) -> dict[str, str]:
        """Replace all destinations, or none if one fails. Return the URIs by output id."""
        if model_outputs := _enclosing_output_set.get():
            model_outputs._take_step_outputs(self)
        staged_outputs = self._list_written_outputs()
        self._loaded_layers.require_unedited(_list_replaced_locations(staged_outputs))
        files = [staged.locations[0] for staged in staged_outputs if isinstance(staged, StagedFile)]
        with self._loaded_layers.close_files(files), ExitStack() as stack:
            commit_units = sorted(
                group_tables_by_container(staged_outputs), key=lambda unit: unit.commit_order
            )
            for unit in commit_units:
                stack.enter_context(_report_write_errors(unit))
                stack.enter_context(unit.commit_output())
        for output_id in self._written_outputs:
            self._load_on_completion(output_id)
        return {
            output_id: self.staged_outputs[output_id].uri for output_id in self._written_outputs
        }

    def close(self) -> None:
        """Remove the staged data, and unlock the destinations."""
        for staged in (*self.staged_outputs.values(), *self._step_outputs):
            staged.close()

    def list_written_locations(self) -> list[DataLocation]:
        """Return the location of each output that has been written."""
        return [
            location for staged in self._list_written_outputs() for location in staged.locations[:1]
        ]

    def _list_written_outputs(self) -> list[StagedOutput]:
        """Return the outputs to commit, including those of a model's steps."""
        return [
            *(self.staged_outputs[output_id] for output_id in self._written_outputs),
            *self._step_outputs,
        ]

    def _validate_destinations(
        self, input_locations: dict[str, tuple[DataLocation, ...]], context: QgsProcessingContext
    ) -> None:
        """Raise an error if an output would overwrite an input, an output or a model's layer."""
        used_locations = dict(input_locations)
        for output_id, staged in self.staged_outputs.items():
            is_update = output_id in self._updates
            for other_id, locations in used_locations.items():
                is_updated_input = is_update and other_id == self._updates[output_id].input_id
                if _has_overlap(staged.locations, locations) and not is_updated_input:
                    raise TrackMinerError(
                        "{parameter} would overwrite {other_parameter}. Choose another file, or "
                        "another table.",
                        parameter=output_id,
                        other_parameter=other_id,
                    )
            for layer in () if is_update or not staged.locations else get_model_layers(context):
                if _has_overlap(staged.locations, tuple(iter_layer_locations(layer))):
                    raise TrackMinerError(
                        "{parameter} would overwrite '{layer}', which the model reads or has "
                        "written. Choose another file, or another table.",
                        parameter=output_id,
                        layer=layer.name(),
                    )
            used_locations[output_id] = staged.locations

    def _validate_format(self, output_id: str, source: InputSource | None) -> None:
        """Raise an error if the format cannot store the output's geometry, given the main input."""
        definition = self._algorithm.parameterDefinition(output_id)
        if definition.type() != "sink":
            return
        input_wkb_type = source.feature_source.wkbType() if source else Qgis.WkbType.Point
        m_value_source = definition.metadata().get(M_VALUES_METADATA_KEY)
        validate_geometry_support(
            self.staged_outputs[output_id].file_format,
            output_id,
            has_geometry=definition.dataType() != TABLE_LAYER_TYPE
            and input_wkb_type != Qgis.WkbType.NoGeometry,
            has_m=m_value_source == M_VALUES_FROM_TIME
            or (m_value_source == M_VALUES_FROM_INPUT and QgsWkbTypes.hasM(input_wkb_type)),
            crs=source.feature_source.sourceCrs() if source else None,
        )

    def _load_on_completion(self, output_id: str) -> None:
        """Have QGIS load and style the output after the run, if the user requested that."""
        value = self._parameters[output_id]
        staged = self.staged_outputs[output_id]
        definition = self._algorithm.parameterDefinition(output_id)
        is_layer = definition.type() in ("sink", "rasterDestination")
        if not isinstance(value, QgsProcessingOutputLayerDefinition) or not is_layer:
            return
        if not value.destinationProject:
            return
        if not self._context.willLoadLayerOnCompletion(staged.uri):
            title = value.destinationName or definition.description()
            details = QgsProcessingContext.LayerDetails(title, value.destinationProject, output_id)
            self._context.addLayerToLoadOnCompletion(staged.uri, details)
        details = self._context.layerToLoadOnCompletionDetails(staged.uri)
        style, details.layerSortKey = self._written_outputs[output_id]
        if style:
            apply_style_on_load(details, style)


def _list_replaced_locations(staged_outputs: Iterable[StagedOutput]) -> list[DataLocation]:
    """Return the locations of those of `staged_outputs` that overwrite rather than append."""
    return [
        location
        for staged in staged_outputs
        if staged.is_overwrite
        for location in staged.locations[:1]
    ]


def _list_input_locations(
    algorithm: QgsProcessingAlgorithm,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    sources: dict[str, InputSource],
) -> dict[str, tuple[DataLocation, ...]]:
    """Return the locations of each input layer and input file that is set, by parameter id."""
    locations = {name: source.locations for name, source in sources.items()}
    for definition in algorithm.parameterDefinitions():
        name = definition.name()
        if definition.type() == "file" and (
            path := algorithm.parameterAsFile(parameters, name, context)
        ):
            locations[name] = (DataLocation(Path(path).resolve()),)
    return locations


@contextmanager
def _report_write_errors(staged: StagedOutput) -> Iterator[None]:
    """Convert a write failure in the block to an error that names the destination of `staged`."""
    try:
        yield
    except OSError as error:
        raise create_write_error(staged.display_name, error.strerror) from None
    except (WriteError, GdalError) as error:
        raise create_write_error(staged.display_name, error) from None


def _list_stored_fields(source: InputSource) -> list[str]:
    """Return the field names of `source`, except joined, virtual and format-generated fields."""
    fields = source.feature_source.fields()
    return [
        name
        for index, name in enumerate(fields.names())
        if fields.fieldOrigin(index) not in (Qgis.FieldOrigin.Join, Qgis.FieldOrigin.Expression)
        and name.lower() not in (*RESERVED_FIELD_NAMES, "id", "gml_id")
    ]


def _has_overlap(first: tuple[DataLocation, ...], second: tuple[DataLocation, ...]) -> bool:
    """Return whether a location in `first` overlaps one in `second`."""
    return any(location.overlaps(other) for location in first for other in second)
