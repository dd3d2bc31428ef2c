"""The parameters with which a tool names its places after the user's points or polygons."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from qgis.core import QgsProcessingParameterDefinition

from .... import algorithms
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...parameters import builders
from ...schema.output_schema import OutputSchema
from ...text import tr


def create_place_name_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield NAMED_PLACES, PLACE_NAME_FIELD and NAME_DISTANCE."""
    yield builders.create_source_parameter(
        "NAMED_PLACES",
        tr("Named places (points or polygons)"),
        tr(
            "Points or polygons in any CRS, such as your terminals or customers. Each place takes "
            "the name of the smallest polygon that contains it, or else of the nearest feature. "
            "The outputs get a name field beside each place id. A place without a name is shown "
            "by its id."
        ),
        builders.POINT_LAYER_TYPE,
        builders.POLYGON_LAYER_TYPE,
        optional=True,
    )
    yield builders.create_field_parameter(
        "PLACE_NAME_FIELD",
        tr("Place name field"),
        tr("The field of the named places that holds their names. If not set, it is 'name'."),
        parent_parameter_id="NAMED_PLACES",
    )
    yield from builders.mark_as_advanced(
        builders.create_setting_parameter(
            "NAME_DISTANCE",
            algorithms.Arguments.setting("name_distance"),
            tr("Maximum distance to a named place"),
            tr(
                "A place takes the name of a point or polygon that is at most this far from its "
                "edge, in metres."
            ),
        )
    )


def add_place_names(
    inputs: InputReader,
    log: ToolLog,
    output_schema: OutputSchema,
    get_locations: Callable[[], algorithms.PlaceLocations],
) -> OutputSchema:
    """Return `output_schema` with the names that NAMED_PLACES gives, if that layer is set."""
    gazetteer = inputs.read_gazetteer()
    if gazetteer is None:
        return output_schema
    locations = get_locations()
    names = gazetteer.find_names(locations)
    if len(locations.place_ids) and not names:
        log.warn_with_labels(
            tr(
                "No place is near a feature of NAMED_PLACES. Check the CRS of that layer, or "
                "increase NAME_DISTANCE."
            )
        )
    message = tr("Named {count:,} of {total:,} {total:place|places}.")
    log.info(message.format(count=len(names), total=len(locations.place_ids)))
    return output_schema.with_place_names(names)
