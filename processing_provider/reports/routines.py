"""The reports of the tools 'Daily routine' and 'Evaluate place by time'.

A routine says where an object usually is in each time slot, a fixed part of the day such as 06:00 to
09:00. The main place of a slot is the one at which the object spends the most time. Regularity is the
mean fraction of a slot that it spends there. A test case is one object in one slot of a later day. The
method "auto" is the default one, and a baseline is a simpler method to compare it with.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise

import numpy as np

from ...algorithms.arrays.types import FloatArray, IndexArray
from ...algorithms.data.labels import lookup_object_names
from ...algorithms.geometry.geodesy import is_on_earth
from ...algorithms.modeling.metrics import compute_metrics_by_group
from ...algorithms.prediction.routine.evaluation import RoutineEvaluation
from ...algorithms.prediction.routine.learning import RoutineResult
from ...algorithms.prediction.routine.routine import (
    NO_PLACE_INDEX,
    POOLED_DAY_TYPES,
    Routine,
    RoutineSettings,
)
from ..styles.palette import CATEGORICAL_COLORS
from ..text import format_distance, tr
from .charts import PlotlyAxis, create_axis, create_bar_trace, create_figure, create_percent_axis
from .columns import (
    PERCENT,
    DisplayUnit,
    create_quantity_column,
    create_text_column,
    format_approximate_distance,
    format_percent,
    select_distance_unit,
)
from .evaluations import (
    assign_method_colors,
    build_method_glossary,
    build_object_metric_table,
    format_miscalibration_warning,
)
from .page import ChartSection, DefinitionSection, GridCell, GridSection, Report, TableSection

MAX_WEEKLY_TABLE_CELLS = 60_000
"""The maximum number of cells in all weekly grids together, which limits the size of the file."""
_DAYS_PER_WEEK = 7
_MAX_PLACES_IN_CAPTION = 4
_N_REGULARITY_BINS = 10
_MOVING_SYMBOL = "\N{MIDDLE DOT}"
_NO_PLACE_COLOR = "#f0f2f4"
_MIN_CELL_ALPHA = 30
"""The opacity, from 0 to 255, of a cell whose main place has almost none of the slot's time."""
_MAX_CELL_ALPHA = 170
"""The opacity of a cell whose main place has all of the slot's time. Its text must stay legible."""


def build_routine_report(
    result: RoutineResult, object_names: dict[str, str], place_names: dict[str, str]
) -> Report:
    """Return a report with the regularity of all objects, and a weekly grid for each.

    `object_names` and `place_names` have the display names, keyed by the text of the id.
    """
    title = tr("Daily routines")
    routine = result.routine
    n_slots = len(routine.settings.slots)
    settings = _format_settings(routine.settings, routine.day_types)
    # If weekends are separate, their slots follow those of the weekdays.
    if routine.day_types != POOLED_DAY_TYPES and not routine.total_weight[:, n_slots:].any():
        settings[tr("Weekends")] = tr("no weekend in the data")
    regularity = routine.compute_regularity()
    if not len(regularity):
        return Report(title, tr("The input has no valid fixes."), settings=settings)

    summary = tr(
        "The data has the {count:routine|routines} of {count:,} {count:object|objects}. The median "
        "regularity is {regularity}: a typical object spends that fraction of a time slot at its "
        "main place for the slot."
    ).format(count=len(regularity), regularity=format_percent(float(np.median(regularity))))
    max_objects = MAX_WEEKLY_TABLE_CELLS // (_DAYS_PER_WEEK * n_slots)
    object_index = np.argsort(-routine.n_days.sum(axis=1), kind="stable")[:max_objects]
    names = lookup_object_names(routine.object_ids[object_index], object_names)
    top_places = result.compute_weekly_top_places()
    weekly_grids = [
        _build_weekly_grid(
            routine,
            name,
            regularity[index],
            top_places.place_index[index],
            top_places.fraction[index],
            place_names,
        )
        for index, name in zip(object_index, names, strict=True)
    ]
    sections = [
        _build_regularity_chart(regularity),
        _build_weekly_grid_legend(routine, len(weekly_grids)),
        *weekly_grids,
    ]
    return Report(title, summary, sections, settings)


def _format_settings(settings: RoutineSettings, day_types: tuple[str, ...]) -> dict[str, str]:
    """Return the formatted `settings` by their labels. `day_types` says if weekends are separate."""
    is_pooled = day_types == POOLED_DAY_TYPES
    formatted_settings = {
        tr("Local time zone"): settings.zone_name,
        tr("Time slots of the day"): ", ".join(settings.slots.labels),
        tr("Weekends"): tr("combined with weekdays") if is_pooled else tr("separate from weekdays"),
    }
    if settings.method == "auto":
        formatted_settings[tr("Place size")] = format_distance(settings.place_size)
    return formatted_settings


def _build_regularity_chart(regularity: FloatArray) -> ChartSection:
    """Return a histogram of `regularity`, which has a value from 0 to 1 for each object."""
    object_counts, bin_edges = np.histogram(regularity, _N_REGULARITY_BINS, (0, 1))
    bin_labels = [f"{start:.0%}\N{EN DASH}{end:.0%}" for start, end in pairwise(bin_edges)]
    figure = create_figure(
        [create_bar_trace("", bin_labels, object_counts)],
        create_axis(tr("Regularity")),
        create_axis(tr("Objects")),
        height_px=220,
    )
    caption = tr(
        "An object with a regularity of 100% is always at the same place at the same time of day."
    )
    return ChartSection(tr("Objects by regularity"), caption, figure)


def _build_weekly_grid_legend(routine: Routine, n_grids: int) -> DefinitionSection:
    """Return the explanation of the weekly grids, which are shown for `n_grids` objects."""
    if is_on_earth(routine.space):
        coordinate_text = tr(
            "The most frequent places in the object's weekly pattern, each with its name or its "
            "latitude and longitude."
        )
    else:
        coordinate_text = tr(
            "The most frequent places in the object's weekly pattern, each with its name or its x "
            "and y."
        )
    definitions = {
        tr("Number"): tr(
            "The id of the object's main place in that time slot, as in the field 'place_id' of "
            "the output layers."
        ),
        tr("Colour"): tr(
            "Each of the object's places has its own colour. The stronger the colour, the more of "
            "the time slot was spent there."
        ),
        tr("Dot"): tr(
            "The object has fixes in that time slot, but no main place: it spent most of the slot "
            "travelling, or at locations where it does not stop regularly."
        ),
        tr("Empty cell"): tr(
            "The object has no fixes in that time slot. After an update without stored fixes, the "
            "weekly patterns show only the added data."
        ),
        tr("Places"): coordinate_text,
    }
    caption = tr(
        "{count:,} of {total:,} {total:object|objects}, sorted by the amount of data. Rows are time "
        "slots in local time, and columns are days of the week."
    ).format(count=n_grids, total=len(routine.object_ids))
    return DefinitionSection(tr("Weekly pattern of each object"), caption, definitions)


def _build_weekly_grid(
    routine: Routine,
    object_name: str,
    regularity: float,
    place_index: IndexArray,
    time_fraction: FloatArray,
    place_names: dict[str, str],
) -> GridSection:
    """Return a grid of one object's main place in each time slot on each day of the week.

    `place_index` and `time_fraction` have shape (n_slots, 7). They hold the main place or
    `NO_PLACE_INDEX`, and its fraction of the slot's time, which is 0 where there are no fixes.
    """
    cell_counts = Counter(place_index[place_index != NO_PLACE_INDEX].tolist())
    ranked_place_index = np.array([index for index, _ in cell_counts.most_common()], dtype=np.int64)
    ranked_places = ranked_place_index.tolist()
    ids_by_place = dict(
        zip(ranked_places, routine.get_place_ids(ranked_place_index).tolist(), strict=True)
    )
    colors_by_place = dict(zip(ranked_places, cycle(CATEGORICAL_COLORS), strict=False))

    def create_cell(index: int, fraction: float) -> GridCell:
        if index == NO_PLACE_INDEX:
            return GridCell(_MOVING_SYMBOL if fraction else "", _NO_PLACE_COLOR)
        alpha = int(_MIN_CELL_ALPHA + (_MAX_CELL_ALPHA - _MIN_CELL_ALPHA) * fraction)
        return GridCell(str(ids_by_place[index]), f"{colors_by_place[index]}{alpha:02x}")

    rows = [
        (slot_label, list(map(create_cell, slot_places, slot_fractions)))
        for slot_label, slot_places, slot_fractions in zip(
            routine.settings.slots.labels, place_index.tolist(), time_fraction.tolist(), strict=True
        )
    ]
    caption = tr("Regularity: {regularity}.").format(regularity=format_percent(regularity))
    if ranked_places:
        places_text = _format_place_positions(
            routine, ranked_place_index[:_MAX_PLACES_IN_CAPTION], place_names
        )
        caption += " " + tr("Places: {places}").format(places=places_text)
    day_labels = [tr("Mon"), tr("Tue"), tr("Wed"), tr("Thu"), tr("Fri"), tr("Sat"), tr("Sun")]
    return GridSection(object_name, caption, day_labels, rows, width="third")


def _format_place_positions(
    routine: Routine, place_index: IndexArray, place_names: dict[str, str]
) -> str:
    """Return each place's id with its name, or else its (latitude, longitude) or planar (x, y)."""
    x, y = routine.space.coordinates(routine.place_centers[place_index])
    coordinates = np.column_stack([y, x] if is_on_earth(routine.space) else [x, y])
    texts = []
    for place_id, position in zip(routine.get_place_ids(place_index), coordinates, strict=True):
        name = place_names.get(str(place_id), str(place_id))
        if name == str(place_id):
            name = f"{position[0]:.4f}, {position[1]:.4f}"
        texts.append(f"{place_id} ({name})".replace(" ", "\N{NO-BREAK SPACE}"))
    return "; ".join(texts)


def build_routine_evaluation_report(evaluation: RoutineEvaluation) -> Report:
    """Return a report that compares the errors and accuracy of the routine methods by time slot."""
    title = tr("Accuracy of place prediction by time")
    if not len(evaluation.object_index):
        return Report(title, tr("There are no test cases: the fixes cover fewer than two days."))

    slot_labels = evaluation.settings.slots.labels
    errors_m: dict[str, FloatArray] = {}
    accuracies: dict[str, FloatArray] = {}
    for method, results in evaluation.results.items():
        slot_metrics = compute_metrics_by_group(results, evaluation.slot_index, len(slot_labels))
        # The first value is that of all slots together.
        errors_m[method] = np.append(results.score.median_error_m, slot_metrics["median_error_m"])
        accuracies[method] = np.append(results.score.top1, slot_metrics["top1"])
    group_labels = [tr("All time slots"), *slot_labels]
    error_unit = select_distance_unit(list(errors_m.values()))
    error_caption = tr(
        "The distance from the predicted position to the object's median position in the time "
        "slot. Lower is better."
    )
    accuracy_caption = tr(
        "How often the first-ranked place is the object's main place in the time slot. A "
        "prediction of 'roaming' (at no frequent place) counts as wrong. Larger places raise the "
        "accuracy without being more precise, so compare the errors too."
    )
    sections = [
        build_method_glossary(evaluation, _get_method_descriptions()),
        _build_slot_table(tr("Median error"), error_caption, group_labels, errors_m, error_unit),
        _build_slot_chart(
            tr("Median error by time slot"),
            group_labels,
            {method: values / error_unit.size for method, values in errors_m.items()},
            create_axis(error_unit.format_heading(tr("Median error"))),
        ),
        _build_slot_table(
            tr("Top-1 accuracy"), accuracy_caption, group_labels, accuracies, PERCENT
        ),
        _build_slot_chart(
            tr("Top-1 accuracy by time slot"),
            group_labels,
            accuracies,
            create_percent_axis(tr("Top-1 accuracy")),
        ),
        build_object_metric_table(
            evaluation,
            evaluation.best_baseline,
            "median_error_m",
            tr("Median error"),
            select_distance_unit,
        ),
    ]
    settings = {
        **_format_settings(evaluation.settings, evaluation.day_types),
        tr("Days in the initial training data"): f"{evaluation.n_history_days:,}",
    }
    warnings = []
    if evaluation.is_probability_miscalibrated:
        calibration = evaluation.compute_extra_metrics("auto")
        warnings.append(
            format_miscalibration_warning(calibration["probability"], calibration["came_true"])
        )
    return Report(title, _describe_errors(evaluation), sections, settings, warnings)


def _get_method_descriptions() -> dict[str, str]:
    """Return a translated description of each evaluated method."""
    return {
        "auto": tr(
            "The default method. It ranks each object's own places by the time spent there."
        ),
        "k-means": tr("Counts fixes in regions that all objects share (Hu et al. 2017)."),
        "raw": tr("Baseline: treats every distinct position as a place."),
        "ignore-time": tr("Baseline: predicts the object's most frequent place at all times."),
        "own-median": tr(
            "Baseline: predicts the object's median position in that time slot on earlier days."
        ),
    }


def _describe_errors(evaluation: RoutineEvaluation) -> str:
    """Return sentences that compare the median error of "auto" with that of the best other method."""
    baseline = evaluation.best_baseline
    return tr(
        "The default method 'auto' has a median error of {error} in {count:,} test "
        "{count:case|cases}. The best other method, '{baseline}', has a median error of "
        "{baseline_error}. A test case is one object in one time slot of a later day."
    ).format(
        error=format_approximate_distance(evaluation.results["auto"].score.median_error_m),
        count=len(evaluation.object_index),
        baseline=baseline,
        baseline_error=format_approximate_distance(
            evaluation.results[baseline].score.median_error_m
        ),
    )


def _build_slot_table(
    title: str,
    caption: str,
    slot_labels: Sequence[str],
    values_by_method: Mapping[str, FloatArray],
    unit: DisplayUnit,
) -> TableSection:
    """Return a table of one metric, with a row for each of `slot_labels` and a column per method."""
    columns = [
        create_text_column(tr("Time slot"), slot_labels),
        *(
            create_quantity_column(method, values, unit)
            for method, values in values_by_method.items()
        ),
    ]
    return TableSection(title, caption, columns)


def _build_slot_chart(
    title: str,
    slot_labels: Sequence[str],
    values_by_method: Mapping[str, FloatArray],
    y_axis: PlotlyAxis,
) -> ChartSection:
    """Return a bar chart of one metric, with a group of bars for each of `slot_labels`."""
    traces = [
        create_bar_trace(method, slot_labels, values_by_method[method], marker={"color": color})
        for method, color in assign_method_colors(values_by_method).items()
    ]
    x_axis = create_axis(tr("Time slot"), type="category")
    return ChartSection(title, "", create_figure(traces, x_axis, y_axis, height_px=280))
