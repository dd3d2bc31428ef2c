"""PREVIOUS for the tools whose rows are events in time: stays, visits, trips, crossings, calls and alerts.

Each run stores a state with OUTPUT: the settings, the places and each object's last fixes. A run with
PREVIOUS reads that state, replaces the rows that the new fixes change, and adds the new rows.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from qgis.core import QgsProcessingParameterDefinition

from ....algorithms import Table, TrackMinerError, Update
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...parameters import builders, shared
from ...schema.output_layer import OutputColumn
from ...schema.output_schema import OutputSchema
from ...storage.stored_rows import StoredRows, read_all_rows, read_update_state
from ...styles.apply import StyleFunction
from ...text import format_local_time, tr

_MIN_MISSING_PERIOD_S = 23 * 3600
"""A longer time between two inputs suggests a missed daily file. A day can have 23 hours."""
STAY_SETTING_IDS = (
    "STAY_RADIUS",
    "STAY_DURATION",
    "MAX_SILENCE",
    "STAY_METHOD",
    "PLACE_SIZE",
    "PLACE_METHOD",
    "MAX_GAP",
)
"""The parameters that define stays and places."""


@dataclass(frozen=True)
class UpdateSpec:
    """What must be the same in all runs of one tool on one result."""

    tool_id: str
    setting_ids: tuple[str, ...]
    """The parameters whose values the first run stores."""
    layer_ids: tuple[str, ...] = ()
    """The optional layer parameters, each of which must be set in all runs or in none."""
    time_fields: tuple[str, str] = ("start_time", "end_time")
    """The output fields with the start time and the end time of a row."""


def create_update_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield PREVIOUS and STORE_STATE."""
    yield from builders.mark_as_advanced(
        shared.create_previous_result_parameter(
            tr(
                "An earlier output of this tool, in a GeoPackage or a temporary layer, to extend with "
                "the later fixes in the input. Rows that were still in progress at the end of the "
                "earlier data are completed, and the stored settings are used. To extend it in place, "
                "choose the same table as the output. If not set, a new result is created."
            )
        ),
        builders.create_boolean_parameter(
            "STORE_STATE",
            tr("Store the data needed for later updates"),
            tr(
                "Store in the output GeoPackage what a later run needs to extend it: the settings, "
                "the places, and the last fixes of each object. Untick this for a file that you "
                "share with someone who may not see those fixes."
            ),
            True,
        ),
    )


class PreviousResult:
    """The result that a run extends, which is empty if PREVIOUS is not set.

    Create it before any other parameter is read, because it applies the stored settings.
    """

    def __init__(
        self, spec: UpdateSpec, parameters: ParameterValues, inputs: InputReader, log: ToolLog
    ) -> None:
        self._spec = spec
        self._parameters = parameters
        self._inputs = inputs
        self._log = log
        self._source = inputs.sources.get("PREVIOUS")
        self._stored_rows: StoredRows | None = None
        self._run_metadata: dict[str, Any] = {
            "id": spec.tool_id,
            "settings": parameters.export_values((*spec.setting_ids, "PLANAR")),
            "layers": [layer_id for layer_id in spec.layer_ids if layer_id in inputs.sources],
        }
        self.state = read_update_state(self._source) if self._source else None
        """The state to pass to the core, or None for a new result."""
        if self._source is None:
            return
        if self.state is None or self.state.metadata.get("tool", {}).get("id") != spec.tool_id:
            raise TrackMinerError(
                "PREVIOUS is '{layer}', which lacks the data that this tool stores for later "
                "updates. Choose this tool's main output, saved to a GeoPackage with STORE_STATE "
                "ticked. An exported copy of that layer cannot be updated.",
                layer=self._source.name,
            )
        if not self._source.is_unfiltered:
            raise TrackMinerError(
                "PREVIOUS has a filter or a selection, so the update would lose rows. Use the whole "
                "layer."
            )
        self._apply_stored_settings(self.state.metadata["tool"])

    def _apply_stored_settings(self, stored: dict[str, Any]) -> None:
        """Use the settings of the first run, and check that the same optional layers are set."""
        if changed_layer_ids := sorted(set(stored["layers"]) ^ set(self._run_metadata["layers"])):
            raise TrackMinerError(
                "{parameter} is set in this run but was not set in the run that created PREVIOUS, "
                "or vice versa. Use the same layers in every update, or create a new result.",
                parameter=changed_layer_ids[0],
            )
        changed_ids = [
            parameter_id
            for parameter_id, value in self._run_metadata["settings"].items()
            if value != stored["settings"].get(parameter_id, value)
        ]
        if changed_ids:
            message = tr(
                "These parameters use the values stored in PREVIOUS, not those in this dialog: "
                "{names}."
            )
            self._log.warn_with_labels(message.format(names=", ".join(changed_ids)))
        self._parameters.override_values(stored["settings"])
        self._run_metadata = stored

    def write_update(
        self,
        outputs: OutputWriter,
        update: Update[Any],
        schema: OutputSchema,
        style: StyleFunction,
        progress_end: float = 1.0,
        copied_columns: dict[str, OutputColumn] | None = None,
    ) -> int:
        """Write OUTPUT with its state, and return its number of rows.

        `copied_columns` has further input fields for the rows `update.added`.
        """
        n_rows = len(update.added)
        if self._source is None:
            create_layer = partial(schema.build_layer, update.added, copied_columns or {})
            outputs.write_layer("OUTPUT", create_layer, style, progress_end)
        else:
            stored = StoredRows(self._source, self._spec.time_fields, update.replaced)
            self._stored_rows = stored
            create_layer = partial(
                stored.build_added_layer, schema, update.added, copied_columns or {}
            )
            outputs.extend_layer("OUTPUT", stored, create_layer, style, progress_end)
            n_rows += stored.retained_count
            self._log_update(update, len(stored.replaced_features), n_rows)
        if not self._parameters.read_boolean("STORE_STATE"):
            return n_rows
        state = replace(
            update.state, metadata={**update.state.metadata, "tool": self._run_metadata}
        )
        if outputs.write_state("OUTPUT", state.save):
            if outputs.get_destination("OUTPUT"):
                message = tr(
                    "For later updates, the GeoPackage also holds the objects' last {count:,} "
                    "{count:fix|fixes}. To share the layer without them, export it to another file."
                )
                self._log.info(message.format(count=state.fix_count))
        elif self._source is not None:
            self._log.warn_with_labels(
                tr(
                    "OUTPUT is not a GeoPackage or a temporary layer, so it cannot be updated again."
                )
            )
        return n_rows

    def _log_update(self, update: Update[Any], n_replaced: int, n_rows: int) -> None:
        message = tr(
            "Wrote {added:,} {added:row|rows}, replacing {replaced:,} that {replaced:was|were} "
            "still in progress at the end of the previous run. The result now has {total:,} "
            "{total:row|rows}."
        )
        self._log.info(message.format(added=len(update.added), replaced=n_replaced, total=n_rows))
        self._log.record_skipped_rows(
            update.n_skipped,
            (self._inputs.sources.get("CURRENT") or self._inputs.sources["INPUT"]).name,
            tr("not later than the object's last fix in an earlier run"),
        )
        end_time = self.state.time_range[1] if self.state else math.nan
        if _MIN_MISSING_PERIOD_S < update.start_time - end_time < math.inf:
            message = tr(
                "The result has no fixes from {start} to {end}. If a file for that period was "
                "missed, restore the previous result from a backup and add the files in order."
            )
            self._log.warn(
                message.format(
                    start=format_local_time(end_time), end=format_local_time(update.start_time)
                )
            )

    def read_all_rows(
        self, added: Table, id_fields: Sequence[str], other_fields: Sequence[str]
    ) -> Table:
        """Return columns of the whole result, with ids as text. Call `write_update` first."""
        return read_all_rows(self._stored_rows, added, id_fields, other_fields)
