"""Declaring and reading the parameter RULE_ZONES: polygons with speed limits, or forbidden ones."""

from __future__ import annotations

from collections.abc import Iterator

from .... import algorithms
from ....algorithms.data.reported_values import SPEED_UNITS, find_speed_unit_mps
from ....algorithms.errors import TrackMinerError
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition
from ...parameters.builders import (
    POLYGON_LAYER_TYPE,
    create_enum_parameter,
    create_field_parameter,
    create_source_parameter,
)
from ...readers.zone_rules import RuleFields, read_zone_rules
from ...text import format_speed, tr


def create_rule_parameters() -> Iterator[ParameterOrOutputDefinition]:
    """Yield RULE_ZONES and the parameters that select its fields."""
    yield create_source_parameter(
        "RULE_ZONES",
        tr("Zones with rules"),
        tr(
            "A polygon layer of speed limits or forbidden zones, in any CRS. Every violation is an "
            "alert, however common it is. If neither a speed limit field nor a forbidden zone "
            "field is set, all zones are forbidden."
        ),
        POLYGON_LAYER_TYPE,
        optional=True,
    )
    yield create_field_parameter(
        "SPEED_LIMIT_FIELD",
        tr("Speed limit field"),
        tr("The field with each zone's maximum speed; empty or 0 means no limit."),
        parent_parameter_id="RULE_ZONES",
    )
    yield create_enum_parameter(
        "SPEED_LIMIT_UNIT",
        tr("Unit of the speed limits"),
        tr(
            "The unit of the limits that do not state one, as '20 mph' does. 'auto' takes it from "
            "the field's name, such as 'limit_kn', and is km/h if the name has none."
        ),
        SPEED_UNITS,
    )
    yield create_field_parameter(
        "FORBIDDEN_FIELD",
        tr("Forbidden zone field"),
        tr("The field that is true, yes or 1 for each zone that no object may enter."),
        parent_parameter_id="RULE_ZONES",
    )
    yield create_field_parameter(
        "ZONE_FIELD",
        tr("Zone name field"),
        tr(
            "The field with each zone's name, for the explanations. If not set, it is the feature id."
        ),
        parent_parameter_id="RULE_ZONES",
    )


def read_rules(
    parameters: ParameterValues, inputs: InputReader, progress: ProgressSteps, log: ToolLog
) -> algorithms.ZoneRules | None:
    """Read RULE_ZONES, and log how many rules it has. Return None if it is not set."""
    field_ids = ("ZONE_FIELD", "SPEED_LIMIT_FIELD", "FORBIDDEN_FIELD")
    fields = RuleFields(*map(parameters.read_string, field_ids))
    unit_mps = find_speed_unit_mps(parameters.read_untranslated_enum("SPEED_LIMIT_UNIT"))
    source = inputs.sources.get("RULE_ZONES")
    if source is None:
        if fields.speed_limit_field or fields.forbidden_field:
            raise TrackMinerError(
                "SPEED_LIMIT_FIELD or FORBIDDEN_FIELD is set, but RULE_ZONES is not. Choose the "
                "polygon layer that has the field."
            )
        return None
    rules, layer = read_zone_rules(
        source,
        fields,
        unit_mps,
        parameters.read_boolean("PLANAR"),
        progress.start_step(0.01),
    )
    log.record_dropped_lines(source.name, layer.dropped_lines)
    log.record_faults(source.name, layer.faults)
    message = tr("Forbidden zones: {forbidden:,}. Zones with a speed limit: {limited:,}.")
    log.info(message.format(forbidden=len(rules.forbidden), limited=len(rules.speed_limits)))
    if limits_mps := rules.speed_limits.values():
        message = tr("The speed limits range from {low} to {high}.")
        log.info(
            message.format(low=format_speed(min(limits_mps)), high=format_speed(max(limits_mps)))
        )
    return rules
