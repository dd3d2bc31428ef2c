"""Log messages and sidecar handling for the tools that add fixes to a previous result.

A sidecar is the `.fixes.npz` file beside a routine or a daily co-occurrence table. It stores the raw
fixes, so that an update gives the same result as one run on all of them.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsProcessingParameterDefinition

from ....algorithms.data.fix_store import MergeCounts
from ....algorithms.data.retention import DroppedFixes
from ....algorithms.errors import TrackMinerError
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...parameters import builders
from ...text import format_utc_time, tr


def log_previous_result(log: ToolLog, has_settings: bool, has_fixes: bool) -> None:
    """Log whether `PREVIOUS` supplies the settings of the run, and whether it has a sidecar."""
    if not has_settings:
        log.warn_with_labels(
            tr(
                "PREVIOUS is empty and has no stored settings, so the settings of this run are "
                "used."
            )
        )
        return
    label = log.format_parameter_label("PREVIOUS")
    log.info(tr("The settings stored in {name} are used.").format(name=label))
    if not has_fixes:
        message = tr(
            "{name} has no stored fixes (.fixes.npz file), so the new data is merged into its "
            "rows without recomputing the earlier data."
        )
        log.info(message.format(name=label))


def log_merge_counts(inputs: InputReader, log: ToolLog, merge_counts: MergeCounts) -> None:
    """Log how many input rows were new or corrections, and record the duplicates as skipped."""
    message = tr(
        "Added {added:,} {added:row|rows} from the input. Replaced {replaced:,} earlier "
        "{replaced:row|rows} with new values for the same object and time."
    )
    log.info(message.format(added=merge_counts.n_new, replaced=merge_counts.n_corrected))
    source = inputs.sources.get("INPUT") or inputs.sources["VISITS"]
    log.record_skipped_rows(
        merge_counts.n_duplicates, source.name, tr("already counted in an earlier run")
    )


def describe_dropped_fixes(dropped: DroppedFixes) -> str:
    """Return sentences on the count and period of `dropped`, and on the objects with no fix left."""
    description = tr("Dropped {count:,} {count:fix|fixes}, from {first} to {last}.").format(
        count=dropped.fix_count,
        first=format_utc_time(dropped.first_time),
        last=format_utc_time(dropped.last_time),
    )
    if not dropped.object_ids:
        return description
    object_description = tr(
        "All fixes of {count:,} {count:object|objects} were dropped: {ids}."
    ).format(count=len(dropped.object_ids), ids=dropped.format_object_ids())
    return f"{description} {object_description}"


def create_keep_fixes_parameter() -> QgsProcessingParameterDefinition:
    """Return the parameter `KEEP_FIXES`, which requests a sidecar."""
    return builders.create_boolean_parameter(
        "KEEP_FIXES",
        tr("Store the fixes beside the output"),
        tr(
            "If ticked, all input fixes are saved beside the output, in a file ending in "
            ".fixes.npz. Later updates then give the same result as one run on all the data, "
            "however the data is divided or ordered. That file contains the full tracks. If the "
            "previous result already has such a file, it is written even when this is not ticked."
        ),
    )


def require_complete_history(
    parameters: ParameterValues, has_previous: bool, has_sidecar: bool
) -> None:
    """Raise an error if `KEEP_FIXES` is on, but `PREVIOUS` has rows whose fixes are not stored."""
    if parameters.read_boolean("KEEP_FIXES") and has_previous and not has_sidecar:
        raise TrackMinerError(
            "KEEP_FIXES is on, but PREVIOUS has no file ending in .fixes.npz beside it, so its "
            "earlier fixes cannot be stored. Restore that file, turn the option off, or run on all "
            "tracks without a previous result."
        )


def write_sidecar(
    parameters: ParameterValues,
    inputs: InputReader,
    outputs: OutputWriter,
    log: ToolLog,
    save_fixes: Callable[[Path], None] | None,
    has_sidecar: bool,
    dropped: DroppedFixes | None,
) -> None:
    """Write the sidecar of `OUTPUT` if `KEEP_FIXES` is on or `PREVIOUS` has a sidecar.

    Parameters
    ----------
    parameters, inputs, outputs, log
        As in `Tool.execute`. `OUTPUT` must have been written already.
    save_fixes : callable or None
        Writes the fixes to the path that it receives. None if the result retains no fixes.
    has_sidecar : bool
        Whether `PREVIOUS` has a sidecar.
    dropped : DroppedFixes or None
        The fixes that exceed the storage limit, if any.
    """
    is_requested = parameters.read_boolean("KEEP_FIXES")
    if not is_requested and not has_sidecar:
        return
    if dropped:
        _report_dropped_fixes(inputs, outputs, log, dropped, has_sidecar)
    if save_fixes is None:
        return
    # This stays empty if the destination of OUTPUT cannot have a sidecar.
    written_paths: list[Path] = []

    def save_and_record_path(path: Path) -> None:
        save_fixes(path)
        written_paths.append(path)

    if file_name := outputs.write_sidecar_file("OUTPUT", save_and_record_path):
        message = tr(
            "The fixes are stored beside the layer in {file}, for later updates. That file "
            "contains the full tracks, so leave it out when you share the result."
        )
        log.info(message.format(file=file_name))
    if not written_paths and is_requested:
        raise TrackMinerError(
            "KEEP_FIXES is on, but OUTPUT is a database table or a layer to append to, so no file "
            "can be stored beside it. Save to a file such as a GeoPackage, or turn the option off."
        )
    if not written_paths:
        log.warn_with_labels(
            tr(
                "The fixes cannot be stored beside OUTPUT, because it is a database table or a "
                "layer to append to. The .fixes.npz file beside PREVIOUS is unchanged."
            )
        )
    elif (
        not is_requested
        and outputs.get_destination("OUTPUT")
        and not _is_in_place_update(inputs, outputs)
    ):
        log.warn_with_labels(
            tr(
                "PREVIOUS has stored fixes, so all of them were copied to a file ending in "
                ".fixes.npz beside OUTPUT. Delete that file before you share the directory."
            )
        )


def _report_dropped_fixes(
    inputs: InputReader,
    outputs: OutputWriter,
    log: ToolLog,
    dropped: DroppedFixes,
    has_sidecar: bool,
) -> None:
    """Warn about `dropped`, or raise an error if this run would replace the sidecar that has them."""
    if has_sidecar and _is_in_place_update(inputs, outputs):
        raise TrackMinerError(
            "The stored fixes would exceed the limit of {limit:,}, so this update would delete "
            "{count:,} of them, from {first} to {last}. Save OUTPUT to another file, update that "
            "one from now on, and keep PREVIOUS and its .fixes.npz file as an archive.",
            limit=dropped.max_fix_count,
            count=dropped.fix_count,
            first=format_utc_time(dropped.first_time),
            last=format_utc_time(dropped.last_time),
        )
    limit_message = tr(
        "At most {limit:,} {limit:fix|fixes} can be stored beside the output, so the oldest are "
        "left out of the .fixes.npz file. The output layer is still computed from all fixes."
    ).format(limit=dropped.max_fix_count)
    log.warn(f"{limit_message} {describe_dropped_fixes(dropped)}")


def _is_in_place_update(inputs: InputReader, outputs: OutputWriter) -> bool:
    """Return whether `OUTPUT` replaces `PREVIOUS`."""
    destination = outputs.get_destination("OUTPUT")
    previous_locations = inputs.sources["PREVIOUS"].locations[:1]
    return destination is not None and any(map(destination.overlaps, previous_locations))
