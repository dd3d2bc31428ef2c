"""The interface through which a tool reads its input layers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from qgis.core import Qgis

from ...algorithms.cleaning.screening import require_one_object_per_id, screen_tracks
from ...algorithms.errors import TrackMinerError
from ...algorithms.places.naming import Gazetteer
from ...algorithms.progress import create_subprogress
from ..parameters.input_layers import VISIT_FIELD_PARAMETER_IDS
from ..readers.place_names import read_gazetteer
from ..readers.time_queries import TimeQueryLayer, read_time_queries
from ..readers.track_fields import TrackFields
from ..readers.tracks import TrackLayer, read_tracks
from ..readers.visits import VisitLayer, is_trip_table, read_visits
from ..readers.zones import ZoneLayer, read_zones
from ..schema.crs_adapter import is_georeferenced_crs
from ..schema.output_schema import OutputSchema
from ..sources.source import InputSource
from ..storage.object_attributes import read_object_attributes
from ..text import tr
from . import input_log
from .log import ToolLog
from .parameter_values import ParameterValues
from .progress import ProgressSteps

_ZONE_NAME_PARAMETERS = {"ZONES": "ZONE_FIELD", "GATES": "GATE_FIELD", "BERTHS": "BERTH_FIELD"}
"""The id of the name field parameter of each zone layer that has one."""


class InputReader:
    """Reads the input layers of one run with their field parameters, and logs what it read."""

    def __init__(
        self,
        sources: dict[str, InputSource],
        parameters: ParameterValues,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        self.sources = sources
        """The input layers that are set, by parameter id."""
        self._parameters = parameters
        self._progress = progress
        self._log = log

    def read_track_input(
        self,
        parameter_id: str = "INPUT",
        progress_end: float = 0.3,
        needs_time: bool = True,
        task_field: str = "",
        needs_source_features: bool = False,
        analysis_topic: str = "",
        max_speed_mps: float | None = None,
    ) -> TrackLayer:
        """Read the tracks of the layer parameter `parameter_id`, and remove outliers unless SCREEN is off.

        Parameters
        ----------
        parameter_id : str, default "INPUT"
            The id of the layer parameter.
        progress_end : float, default 0.3
            The fraction of the run that is complete after reading.
        needs_time : bool, default True
            Whether a layer without times is an error.
        task_field : str, optional
            The name of the field that holds the task of each fix.
        needs_source_features : bool, default False
            Whether the tool copies input rows or fields, other than those of KEEP_FIELDS.
        analysis_topic : str, optional
            The analysis, such as "routes", for which to warn if the tracks are unsuitable.
        max_speed_mps : float, optional
            The speed above which a fix is an outlier. By default it is derived from the data.
        """
        source = self.sources[parameter_id]
        if (
            source.geometry_type == Qgis.GeometryType.Line
            and not self._parameters.supports_line_layers(parameter_id)
        ):
            raise TrackMinerError(
                "{parameter} is the line layer '{name}', but this tool needs points, because lines "
                "do not contain the stays. Choose the original point layer. If the lines have a "
                "time for each vertex, run 'Import tracks' on their file.",
                parameter=parameter_id,
                name=source.name,
            )

        def read_optional_field(field_parameter_id: str) -> str:
            """Return the selected field, or "" if a secondary input lacks it."""
            name = self._parameters.read_string(field_parameter_id)
            return name if parameter_id == "INPUT" or source.has_field(name) else ""

        passthrough_field_names = self._read_passthrough_field_names(parameter_id)
        fields = replace(
            self._read_time_fields(),
            name_field=read_optional_field("NAME_FIELD"),
            kind_field=read_optional_field("KIND_FIELD"),
            route_field=read_optional_field("ROUTE_FIELD"),
            error_field=read_optional_field("ERROR_FIELD"),
            error_kind=self._parameters.read_untranslated_enum("ERROR_KIND"),
            speed_field=read_optional_field("SPEED_FIELD"),
            speed_unit=self._parameters.read_untranslated_enum("SPEED_UNIT"),
            course_field=read_optional_field("COURSE_FIELD"),
            id_field=self._parameters.read_string("ID_FIELD"),
            trip_field=self._parameters.read_string("TRIP_FIELD"),
            time_of_day_field=self._parameters.read_string("CLOCK_FIELD"),
            task_field=task_field,
            z_field=self._parameters.read_string("Z_FIELD"),
            split_field=self._parameters.read_string("SPLIT_FIELD"),
            passthrough_field_names=passthrough_field_names,
            rejection_filter=self._parameters.read_rejection_expression(),
            is_planar=self._parameters.read_boolean("PLANAR"),
            has_input_checks=self._parameters.read_boolean("SCREEN")
            or not self._parameters.is_set("SCREEN"),
        )
        if fields.is_planar and is_georeferenced_crs(source.feature_source.sourceCrs()):
            self._log.warn_with_labels(
                tr(
                    "PLANAR is ticked, so the layer's CRS is ignored and one coordinate unit is "
                    "treated as one metre."
                )
            )
        if (
            fields.z_field
            and self._parameters.has_parameter("USE_Z")
            and not self._parameters.read_boolean("USE_Z")
        ):
            self._log.warn_with_labels(
                tr("Z_FIELD is set, but heights are ignored because USE_Z is not ticked.")
            )
        progress = self._progress.start_step(progress_end)
        layer = read_tracks(
            source, fields, create_subprogress(progress, 0, 0.85), needs_time, needs_source_features
        )
        if fields.has_input_checks:
            layer = replace(
                layer,
                tracks=screen_tracks(
                    layer.tracks, max_speed_mps, create_subprogress(progress, 0.85, 1)
                ),
            )
            require_one_object_per_id(layer.tracks, has_ids=bool(fields.id_field))
        template = tr(
            "Read {fixes:,} {fixes:fix|fixes} of {objects:,} {objects:object|objects} from '{layer}'."
        )
        self._log.info(
            template.format(
                fixes=layer.tracks.n_fixes,
                objects=layer.tracks.object_index.max(initial=-1) + 1,
                layer=source.name,
            )
        )
        if layer.tracks.is_timed:
            input_log.log_time_range(self._log, layer.tracks.start_time, layer.tracks.end_time)
        self._log.record_dropped_lines(source.name, layer.dropped_lines)
        if layer.tracks.faults is not None:
            self._log.record_faults(source.name, layer.tracks.faults)
        input_log.log_faults_by_object(self._parameters, self._log, layer.tracks)
        input_log.log_id_warnings(self._parameters, self._log, layer)
        if layer.n_marked_bad and not fields.has_input_checks:
            template = tr(
                "{count:,} {count:row|rows} {count:is|are} marked as invalid (the field 'visible' "
                "is false), but {count:is|are} used because {parameter} is not ticked."
            )
            self._log.warn(
                template.format(
                    count=layer.n_marked_bad, parameter=self._log.format_parameter_label("SCREEN")
                )
            )
        if analysis_topic and layer.tracks.is_timed:
            input_log.log_suitability_warnings(self._log, layer.tracks, analysis_topic)
        return layer

    def _read_passthrough_field_names(self, parameter_id: str) -> tuple[str, ...]:
        """Return the KEEP_FIELDS to read from the layer `parameter_id`.

        The primary input must have all of them. A secondary input supplies all of them or none.
        """
        source = self.sources[parameter_id]
        passthrough_field_names = tuple(self._parameters.read_strings("KEEP_FIELDS"))
        if parameter_id != "INPUT" and "INPUT" in self.sources:
            return (
                passthrough_field_names
                if all(map(source.has_field, passthrough_field_names))
                else ()
            )
        for field_name in passthrough_field_names:
            source.get_field(field_name)  # raises an error if the field is missing
        return passthrough_field_names

    def read_stored_object_attributes(self, parameter_id: str, progress_end: float) -> OutputSchema:
        """Read the object names and KEEP_FIELDS of the stored result `parameter_id`, if it is set."""
        if parameter_id not in self.sources:
            return OutputSchema()
        passthrough_field_names = self._read_passthrough_field_names(parameter_id)
        return read_object_attributes(
            self.sources[parameter_id],
            passthrough_field_names,
            self._progress.start_step(progress_end),
        )

    def read_visit_input(
        self,
        parameter_id: str = "INPUT",
        prefix: str = "",
        label_fields: Sequence[str] = (),
        progress_end: float = 0.3,
    ) -> VisitLayer:
        """Read the visits of the layer parameter `parameter_id`.

        `prefix` is the prefix of the ids of its field parameters, and `label_fields` names further
        fields to read. In the primary input, the id field and the exit time field may be missing if
        their parameters have the default values.
        """
        source = self.sources[parameter_id]
        parameter_ids = VISIT_FIELD_PARAMETER_IDS[prefix]
        id_parameter, place_parameter, time_parameter, _, _ = parameter_ids
        id_field, place_field, start_field, end_field, name_field = map(
            self._parameters.read_string, parameter_ids
        )
        if place_field == "place_id" and is_trip_table(source):
            place_field = ""
        elif (
            not place_field
            or not start_field
            or (place_field == "place_id" and not source.has_field(place_field))
        ):
            raise TrackMinerError(
                "'{layer}' cannot be read as visits, because its place field or entry time field "
                "is missing or not selected. Run 'Detect stays' or 'Zone visits' first, and choose "
                "that output here. To use your own table, set {parameter} and {other_parameter}.",
                layer=source.name,
                parameter=place_parameter,
                other_parameter=time_parameter,
            )
        is_primary_input = parameter_id == "INPUT" or "INPUT" not in self.sources
        if id_field == "object_id" and not source.has_field(id_field) and is_primary_input:
            template = tr(
                "The layer has no field 'object_id', so all visits are treated as those of one "
                "object. If another field identifies the objects, choose it as {parameter}."
            )
            self._log.warn(
                template.format(parameter=self._log.format_parameter_label(id_parameter))
            )
            id_field = ""
        if end_field == "end_time" and not source.has_field(end_field) and is_primary_input:
            end_field = ""
        layer = read_visits(
            source,
            replace(
                self._read_time_fields(),
                id_field=id_field,
                time_field=start_field,
                passthrough_field_names=self._read_passthrough_field_names(parameter_id),
                name_field=name_field
                or (self._parameters.read_string("NAME_FIELD") if is_primary_input else ""),
            ),
            place_field,
            end_field,
            label_fields,
            self._progress.start_step(progress_end),
        )
        self._log.info(
            tr("Read {count:,} {count:visit|visits} from '{layer}'.").format(
                count=len(layer.visits), layer=source.name
            )
        )
        input_log.log_time_range(self._log, layer.visits.start, layer.visits.end)
        self._log.record_dropped_lines(source.name, layer.rows.dropped_lines)
        self._log.record_faults(source.name, layer.faults)
        return layer

    def read_zone_input(self, progress_end: float, parameter_id: str = "ZONES") -> ZoneLayer:
        """Read the zones or gates of the layer parameter `parameter_id`."""
        source = self.sources[parameter_id]
        field_parameter = _ZONE_NAME_PARAMETERS.get(parameter_id)
        label_field = self._parameters.read_string(field_parameter) if field_parameter else ""
        layer = read_zones(
            source,
            label_field,
            self._parameters.read_boolean("PLANAR"),
            self._progress.start_step(progress_end),
            is_gate_layer=parameter_id == "GATES",
        )
        self._log.record_dropped_lines(source.name, layer.dropped_lines)
        self._log.record_faults(source.name, layer.faults)
        return layer

    def read_gazetteer(self) -> Gazetteer | None:
        """Read the named points or polygons of NAMED_PLACES, or return None if it is not set."""
        name_field = self._parameters.read_string("PLACE_NAME_FIELD")
        max_distance_m = self._parameters.read_number("NAME_DISTANCE") or 0
        if (source := self.sources.get("NAMED_PLACES")) is None:
            return None
        is_planar = self._parameters.read_boolean("PLANAR")
        return read_gazetteer(source, name_field, max_distance_m, is_planar)

    def read_time_query_input(self, time_zone: tzinfo, progress_end: float) -> TimeQueryLayer:
        """Read the object ids and times of QUESTIONS. Times without an offset are in `time_zone`."""
        source = self.sources["QUESTIONS"]
        fields = replace(
            self._read_time_fields(),
            id_field=self._parameters.read_string("ID_FIELD"),
            time_zone=time_zone,
        )
        if not fields.id_field or not fields.time_field:
            raise TrackMinerError(
                "QUESTIONS is set, so both ID_FIELD and TIME_FIELD are required. Choose the fields "
                "that hold the object id and the time of each query."
            )
        layer = read_time_queries(source, fields, self._progress.start_step(progress_end))
        self._log.record_dropped_lines(source.name, layer.dropped_lines)
        self._log.record_faults(source.name, layer.faults)
        input_log.log_time_range(self._log, layer.query_times, layer.query_times)
        return layer

    def _read_time_fields(self) -> TrackFields:
        return TrackFields(
            time_field=self._parameters.read_string("TIME_FIELD"),
            time_format=self._parameters.read_string("TIME_FORMAT"),
            time_zone=self._parameters.read_time_zone("TIME_ZONE"),
        )
