"""The reports of the tools 'Rank pairs' and 'Find encounters'.

'Rank pairs' gives each pair of objects a strength from 0 to 1, which measures how often, how long and
how closely they were together. A tier is a class of strength: weak, medium or strong.

An encounter is a time span in which two objects are within a maximum distance of each other. Its kind
says what they did, such as traveling together or passing. A permutation test compares each pair's time
together with the time that is expected by chance.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...algorithms.arrays.types import LabelArray
from ...algorithms.cooccurrence.pair_ranking import RankedPairs
from ...algorithms.data.formatting import MISSING_VALUE_TEXT
from ...algorithms.data.labels import find_label_indices, lookup_object_names
from ...algorithms.encounters.coverage import SearchCoverage
from ...algorithms.encounters.detection import Encounters
from ...algorithms.encounters.pair_statistics import SIGNIFICANCE_LEVEL, PairStatistics
from ..styles.encounters import get_encounter_colors_and_labels
from ..styles.palette import BLUE_RAMP
from ..text import format_approximate_duration, format_distance, tr
from .charts import (
    create_figure,
    create_labeled_axis,
    create_scatter_trace,
    create_time_span_trace,
    create_timeline_figure,
    escape_chart_label,
)
from .columns import (
    create_distance_column,
    create_duration_column,
    create_number_column,
    create_quantity_column,
    create_text_column,
    select_duration_unit,
)
from .page import ChartSection, Report, TableSection

_MAX_PAIRS = 30
_MAX_MATRIX_OBJECTS = 50
_MAX_MATRIX_SIZE_PX = 560
"""The maximum width and height of the squares of the matrix together."""
_MAX_SQUARE_SIZE_PX = 28
_MATRIX_MARGIN_PX = 240
"""The height that the matrix needs for its legend and the labels of its horizontal axis."""
_TIER_COLORS = (BLUE_RAMP[0], BLUE_RAMP[2], BLUE_RAMP[4])
"""The color of each tier, from weak to strong."""
_MAX_BARS_PER_PAIR_AND_KIND = 200
"""The timeline shows only this many of a pair's encounters of one kind: the longest ones."""
_MIN_LEAD_TIME_S = 1
"""With a shorter lead time, neither object of a pair is named as its leader."""


def build_pair_ranking_report(pairs: RankedPairs, object_names: dict[str, str]) -> Report:
    """Return a report that shows the strongest of `pairs` as a matrix and as a table.

    `object_names` has the display name of each object that has one, keyed by the text of its id.
    """
    title = tr("Pairs ranked by co-occurrence")
    tier_labels = [tr("Weak"), tr("Medium"), tr("Strong")]
    n_weak, n_medium, n_strong = np.bincount(pairs.tier_index, minlength=len(tier_labels)).tolist()
    tier_counts_text = tr(
        "In a period of {days:,} {days:day|days}, {strong:,} {strong:pair has|pairs have} a strong "
        "co-occurrence, {medium:,} a medium one and {weak:,} a weak one."
    ).format(days=pairs.n_days_in_period, strong=n_strong, medium=n_medium, weak=n_weak)
    if not len(pairs.tier_index):
        return Report(title, tier_counts_text)
    names_a = lookup_object_names(pairs.object_a[:_MAX_PAIRS], object_names)
    names_b = lookup_object_names(pairs.object_b[:_MAX_PAIRS], object_names)
    top_pair_text = _describe_top_pair(names_a[0], names_b[0], pairs.duration_s[0])
    sections = [
        _build_tier_matrix(pairs, tier_labels, object_names),
        _build_ranked_pair_table(pairs, _format_pair_labels(names_a, names_b), tier_labels),
    ]
    return Report(title, f"{top_pair_text} {tier_counts_text}", sections)


def _describe_top_pair(name_a: str, name_b: str, duration_s: float) -> str:
    """Return a sentence on the first-ranked pair, which was together for `duration_s`."""
    return tr("The highest-ranked pair is {a} and {b}, with {duration} together.").format(
        a=name_a, b=name_b, duration=format_approximate_duration(duration_s)
    )


def _format_pair_labels(names_a: LabelArray, names_b: LabelArray) -> list[str]:
    """Return the label of each pair, from the names of its two objects."""
    return [f"{name_a} + {name_b}" for name_a, name_b in zip(names_a, names_b, strict=True)]


def _build_ranked_pair_table(
    pairs: RankedPairs, pair_labels: Sequence[str], tier_labels: Sequence[str]
) -> TableSection:
    """Return a table of the first of `pairs`, with one row for each of `pair_labels`."""
    rows = slice(len(pair_labels))
    columns = [
        create_text_column(tr("Pair"), pair_labels),
        create_number_column(tr("Days together"), pairs.n_days[rows]),
        create_duration_column(tr("Time together"), pairs.duration_s[rows]),
        create_distance_column(
            tr("Mean distance"),
            pairs.distance_m[rows],
            tr("The mean distance between the two objects while they were together."),
        ),
        create_number_column(
            tr("Co-occurrence strength"),
            pairs.strength[rows],
            tr(
                "From 0 to 1. It is higher for more days together, more time together and a "
                "smaller distance."
            ),
            decimals=2,
        ),
        create_text_column(
            tr("Tier"),
            [tier_labels[tier_index] for tier_index in pairs.tier_index[rows]],
            tr(
                "Weak, medium and strong divide the range from the lowest to the highest strength "
                "into thirds. They divide 0 to 1 instead if there are fewer than ten pairs, if the "
                "strengths are almost equal, or with the method 'five instants'."
            ),
        ),
    ]
    return TableSection(tr("Strongest pairs"), tr("The output layer lists all pairs."), columns)


def _select_matrix_objects(pairs: RankedPairs) -> LabelArray:
    """Return the ids of the objects in the strongest `pairs`, ordered so that groups are adjacent.

    Each object joins the group of its strongest partner, so a group appears as a block in the matrix.
    """
    groups: list[list[object]] = []
    groups_by_object: dict[object, list[object]] = {}
    for pair_ids in zip(pairs.object_a.tolist(), pairs.object_b.tolist(), strict=True):
        # A pair may add two objects.
        if len(groups_by_object) + 2 > _MAX_MATRIX_OBJECTS:
            break
        group = groups_by_object.get(pair_ids[0]) or groups_by_object.get(pair_ids[1])
        if group is None:
            group = []
            groups.append(group)
        for object_id in pair_ids:
            if object_id not in groups_by_object:
                group.append(object_id)
                groups_by_object[object_id] = group
    return np.array([object_id for group in groups for object_id in group], dtype=object)


def _build_tier_matrix(
    pairs: RankedPairs, tier_labels: Sequence[str], object_names: dict[str, str]
) -> ChartSection:
    """Return a symmetric matrix of objects, with a square in the color of each pair's tier."""
    object_ids = _select_matrix_objects(pairs)
    n_objects = len(object_ids)
    names = lookup_object_names(object_ids, object_names)
    # An object that is not in the matrix has the index -1.
    index_a = find_label_indices(object_ids, pairs.object_a)
    index_b = find_label_indices(object_ids, pairs.object_b)
    is_in_matrix = (index_a >= 0) & (index_b >= 0)
    square_size_px = min(_MAX_SQUARE_SIZE_PX, _MAX_MATRIX_SIZE_PX / n_objects)
    traces = []
    for tier_index in reversed(range(len(tier_labels))):
        rows = np.flatnonzero(is_in_matrix & (pairs.tier_index == tier_index))
        pair_labels = _format_pair_labels(names[index_a[rows]], names[index_b[rows]])
        tooltips = [
            escape_chart_label(f"{label}: {strength:.2f}")
            for label, strength in zip(pair_labels, pairs.strength[rows], strict=True)
        ]
        # Each pair has a square on both sides of the diagonal.
        traces.append(
            create_scatter_trace(
                tier_labels[tier_index],
                np.append(index_a[rows], index_b[rows]),
                np.append(index_b[rows], index_a[rows]),
                "markers",
                marker={
                    "symbol": "square",
                    "size": square_size_px,
                    "color": _TIER_COLORS[tier_index],
                },
                text=tooltips * 2,
                hoverinfo="text",
            )
        )
    axis_range = [-0.7, n_objects - 0.3]
    labels = names.tolist()
    figure = create_figure(
        traces,
        create_labeled_axis("", labels, range=axis_range, constrain="domain", tickangle=-90),
        create_labeled_axis("", labels, range=axis_range[::-1], scaleanchor="x"),
        _MATRIX_MARGIN_PX + round(square_size_px * n_objects),
        showlegend=True,
    )
    caption = tr(
        "Each square is a pair, coloured by its tier (weak, medium or strong). Objects that are "
        "often together are adjacent, so a group appears as a patch of coloured squares. Hover "
        "over a square to see the pair's strength."
    )
    return ChartSection(tr("Matrix of the strongest pairs"), caption, figure)


def describe_uncertain_time(coverage: SearchCoverage) -> str:
    """Return a sentence on the tracked time that was omitted because positions are not known."""
    omitted_s = float(coverage.uncertain_s.sum())
    return tr(
        "{fraction:.1%} of the tracked time ({duration} over all objects) was not searched, because "
        "the positions are unknown or too uncertain for the encounter distance."
    ).format(
        fraction=omitted_s / coverage.tracked_s.sum(),
        duration=format_approximate_duration(omitted_s),
    )


def describe_unsynchronized_time(coverage: SearchCoverage) -> str:
    """Return a sentence on the tracked time that was omitted for lack of simultaneous fixes."""
    omitted_s = float(coverage.unsynchronized_s.sum())
    return tr(
        "{fraction:.1%} of the tracked time ({duration} over all objects) was not searched, because "
        "the fixes are too sparse to interpolate and other objects have no simultaneous fixes. Pairs "
        "that record at different times may be missing. A larger encounter distance allows more "
        "interpolation."
    ).format(
        fraction=omitted_s / coverage.tracked_s.sum(),
        duration=format_approximate_duration(omitted_s),
    )


def build_encounter_report(
    encounters: Encounters, pairs: PairStatistics, object_names: dict[str, str]
) -> Report:
    """Return a report with a timeline and a table of the highest-ranked of `pairs`.

    `pairs` has the totals of `encounters`. `object_names` has the display name of each object that has
    one, keyed by the text of its id.
    """
    title = tr("Encounters")
    counts_text = tr(
        "{pairs:,} {pairs:pair|pairs} of objects came within {distance} of each other, in "
        "{count:,} {count:encounter|encounters}. {significant:,} {significant:pair was|pairs were} "
        "together for significantly longer than expected by chance (p < {level:g}). Up to "
        "{level:.0%} of unrelated pairs can pass this test too."
    ).format(
        pairs=len(pairs.object_index_a),
        distance=format_distance(encounters.distance_m),
        count=len(encounters),
        significant=np.count_nonzero(pairs.p_value < SIGNIFICANCE_LEVEL),
        level=SIGNIFICANCE_LEVEL,
    )
    if encounters.coverage.uncertain_s.any():
        counts_text += f" {describe_uncertain_time(encounters.coverage)}"
    if encounters.coverage.unsynchronized_s.any():
        counts_text += f" {describe_unsynchronized_time(encounters.coverage)}"
    if not len(pairs.object_index_a):
        return Report(title, counts_text)
    names_a = lookup_object_names(pairs.object_ids[pairs.object_index_a[:_MAX_PAIRS]], object_names)
    names_b = lookup_object_names(pairs.object_ids[pairs.object_index_b[:_MAX_PAIRS]], object_names)
    top_pair_text = _describe_top_pair(names_a[0], names_b[0], pairs.duration_s[0])
    sections = [
        _build_encounter_timeline(encounters, pairs, _format_pair_labels(names_a, names_b)),
        _build_encounter_pair_table(pairs, names_a, names_b),
    ]
    return Report(title, f"{top_pair_text} {counts_text}", sections)


def _build_encounter_timeline(
    encounters: Encounters, pairs: PairStatistics, pair_labels: Sequence[str]
) -> ChartSection:
    """Return a timeline of the encounters of the first of `pairs`, one for each of `pair_labels`."""
    spans = encounters.spans
    # For each pair, the indices of its encounters by descending duration.
    encounters_by_pair = []
    for pair_index in range(len(pair_labels)):
        encounter_index = np.flatnonzero(
            (spans.a == pairs.object_index_a[pair_index])
            & (spans.b == pairs.object_index_b[pair_index])
        )
        duration_s = spans.end[encounter_index] - spans.start[encounter_index]
        encounters_by_pair.append(encounter_index[np.argsort(-duration_s, kind="stable")])
    traces = []
    for kind_index, (color, label) in enumerate(get_encounter_colors_and_labels().values()):
        shown_by_pair = [
            indices[encounters.kind_index[indices] == kind_index][:_MAX_BARS_PER_PAIR_AND_KIND]
            for indices in encounters_by_pair
        ]
        shown_index = np.concatenate(shown_by_pair)
        row_index = np.repeat(np.arange(len(pair_labels)), list(map(len, shown_by_pair)))
        traces.append(
            create_time_span_trace(
                label, spans.start[shown_index], spans.end[shown_index], row_index, color
            )
        )
    # The first kinds are the most informative, so they are drawn last, above the others.
    figure = create_timeline_figure(reversed(traces), pair_labels)
    caption = tr(
        "Each bar is an encounter. A shared site is one where other objects are stationary too."
    )
    return ChartSection(tr("When the highest-ranked pairs were together"), caption, figure)


def _build_encounter_pair_table(
    pairs: PairStatistics, names_a: LabelArray, names_b: LabelArray
) -> TableSection:
    """Return a table of the first of `pairs`, whose objects have the names `names_a` and `names_b`."""
    rows = slice(len(names_a))
    duration_unit = select_duration_unit(pairs.duration_s[rows])
    # The lead time is positive if object a is ahead, and NaN if the pair never travels together.
    lead_time_s = pairs.leads_s[rows]
    has_leader = np.abs(lead_time_s) >= _MIN_LEAD_TIME_S
    leader_names = np.where(lead_time_s > 0, names_a, names_b)
    columns = [
        create_text_column(tr("Pair"), _format_pair_labels(names_a, names_b)),
        create_number_column(tr("Encounters"), pairs.n_encounters[rows]),
        create_quantity_column(tr("Time together"), pairs.duration_s[rows], duration_unit),
        create_quantity_column(
            tr("Time both were observed"), pairs.observed_s[rows], duration_unit
        ),
        create_quantity_column(
            tr("Time together expected by chance"), pairs.expected_s[rows], duration_unit
        ),
        create_number_column(
            tr("p-value"),
            pairs.p_value[rows],
            tr(
                "The probability of at least this much time together by chance. Being stationary at "
                "a shared site does not make a pair significant."
            ),
            decimals=3,
        ),
        create_number_column(
            tr("Association index"),
            pairs.association[rows],
            tr("The time together, divided by the time in which both were observed."),
            decimals=3,
        ),
        create_distance_column(tr("Closest distance in any encounter"), pairs.closest_m[rows]),
        create_text_column(
            tr("Leader"),
            np.where(has_leader, leader_names, MISSING_VALUE_TEXT),
            tr("The object that is ahead while the two travel together, if there is one."),
        ),
        create_duration_column(
            tr("Time behind the leader"),
            np.where(has_leader, np.abs(lead_time_s), np.nan),
            tr("The time that the other object takes to reach the leader's position."),
        ),
    ]
    caption = tr(
        "Pairs are ranked by significance, and then by their time together in excess of chance. "
        "The ranking ignores the time in which they were stationary at a shared site (one that "
        "other objects also use, such as an anchorage)."
    )
    return TableSection(tr("Highest-ranked pairs"), caption, columns)
