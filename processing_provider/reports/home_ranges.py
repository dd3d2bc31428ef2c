"""The report of the tool 'Home ranges'.

A subject is what has a home range: an object, or one group of its fixes. A site is a separate area in
which it lives, such as one seasonal range. A variogram shows the semivariance, which is half the mean
squared displacement along one axis, against the time between two fixes.
"""

from __future__ import annotations

import numpy as np

from ...algorithms.arrays.types import FloatArray
from ...algorithms.data.formatting import MISSING_VALUE_TEXT
from ...algorithms.data.labels import format_label, lookup_object_names
from ...algorithms.data.table import Table
from ...algorithms.home_range.autocorrelated_kernel import MIN_EFFECTIVE_SAMPLE_SIZE, SiteFits
from ...algorithms.home_range.results import M2_PER_KM2, HomeRanges, Sites
from ..styles.palette import BLUE, ORANGE
from ..text import format_approximate_duration, format_local_time, tr
from .charts import create_axis, create_figure, create_scatter_trace
from .columns import (
    DisplayUnit,
    TableColumn,
    create_distance_column,
    create_duration_column,
    create_number_column,
    create_text_column,
    select_duration_unit,
)
from .page import ChartSection, Report, Section, TableSection

_MAX_TABLE_SUBJECTS = 500
_MAX_VARIOGRAMS = 120
_MAX_LISTED_SUBJECTS = 10
"""The number of subjects that a note names."""
_VARIOGRAM_HEIGHT_PX = 250
_MIN_KM2_FOR_UNIT = 0.1
"""A smaller typical area is shown in square metres."""


def format_subject_labels(ranges: HomeRanges) -> list[str]:
    """Return the name of each subject's object, followed by its group if it has one."""
    subjects = ranges.subjects
    names = lookup_object_names(subjects.object_ids, ranges.tracks.names).tolist()
    if subjects.groups is None:
        return names
    return [
        name if group is None else f"{name} ({format_label(group)})"
        for name, group in zip(names, subjects.groups, strict=True)
    ]


def describe_omissions(ranges: HomeRanges, table: Table) -> list[str]:
    """Return sentences that name the subjects without a range, and the fixes that were left out.

    `table` is `ranges.table`.
    """
    labels = format_subject_labels(ranges)
    rows = slice(None, None, len(ranges.settings.levels))
    final_stay_time = ranges.subjects.final_stay_time
    travel_s = table["travel_s"][rows] if ranges.sites else np.zeros(len(labels))
    if ranges.fits:
        no_range_template = tr(
            "No home range was estimated for {count:,} {count:object that is|objects that are} not "
            "range-resident, or {count:was|were} not tracked for long enough to show a range: "
            "{names}. The method 'Brownian bridge' maps the area that was used during the record."
        )
    else:
        no_range_template = tr(
            "No home range was estimated for {count:,} {count:object|objects} with fewer than three "
            "fixes, or with all fixes on one line: {names}."
        )
    final_stay_template = tr(
        "The record of {count:,} {count:object|objects} ends with a stationary period that is far "
        "longer than any earlier rest, as after a death or the loss of a tag. It was left out: {names}."
    )
    travel_template = tr(
        "Migrations or distant excursions of {count:,} {count:object|objects} were left out: {names}."
    )
    cases = [
        (no_range_template, ~ranges.has_range, lambda index: labels[index]),
        (
            final_stay_template,
            np.isfinite(final_stay_time),
            lambda index: tr("{name} (stationary since {time})").format(
                name=labels[index], time=format_local_time(final_stay_time.item(index))
            ),
        ),
        (
            travel_template,
            travel_s > 0,
            lambda index: f"{labels[index]} ({format_approximate_duration(travel_s.item(index))})",
        ),
    ]
    sentences = []
    for template, is_affected, describe_subject in cases:
        if indices := np.flatnonzero(is_affected).tolist():
            names = [describe_subject(index) for index in indices[:_MAX_LISTED_SUBJECTS]]
            names += ["\N{HORIZONTAL ELLIPSIS}"] * (len(indices) > len(names))
            sentences.append(template.format(count=len(indices), names=", ".join(names)))
    return sentences


def build_home_range_report(ranges: HomeRanges, table: Table) -> Report:
    """Return a report with the areas in `table`, which is `ranges.table`, and the variograms."""
    title = tr("Home ranges")
    labels = format_subject_labels(ranges)
    if not labels:
        return Report(title, tr("There are no fixes."))
    levels = ranges.settings.levels
    summary = tr("The data has {count:,} home {count:range|ranges}.").format(
        count=ranges.has_range.sum()
    )
    if ranges.has_range.any():
        area_m2 = float(np.median(ranges.area_m2[len(levels) - 1 :: len(levels)][ranges.has_range]))
        unit = _select_area_unit(area_m2)
        summary += " " + tr("At the level {level:g}%, the median area is {area} {unit}.").format(
            level=100 * levels[-1], area=_format_area(area_m2, unit), unit=unit.symbol
        )
    sections: list[Section] = [_build_area_table(ranges, table, labels)]
    if ranges.fits and ranges.sites and len(ranges.fits.site_index):
        sections += _build_model_sections(ranges.fits, ranges.sites, labels)
    settings = {tr("Method"): ranges.settings.method}
    return Report(title, summary, sections, settings, describe_omissions(ranges, table))


def _select_area_unit(area_m2: FloatArray | float) -> DisplayUnit:
    """Return square kilometres, or square metres if the largest of `area_m2` is small."""
    if np.max(area_m2, initial=0) < _MIN_KM2_FOR_UNIT * M2_PER_KM2:
        return DisplayUnit(tr("m²"), 1, decimals=0)
    return DisplayUnit(tr("km²"), M2_PER_KM2, decimals=0)


def _format_area(area_m2: float, unit: DisplayUnit) -> str:
    """Format `area_m2` in `unit`, with at least three significant digits."""
    if not area_m2 > 0:
        return MISSING_VALUE_TEXT
    value = area_m2 / unit.size
    return f"{value:,.{max(2 - int(np.floor(np.log10(value))), 0)}f}"


def _build_area_table(ranges: HomeRanges, table: Table, labels: list[str]) -> TableSection:
    """Return a table with a row for each subject, and the areas at all levels."""
    n_levels = len(ranges.settings.levels)
    unit = _select_area_unit(ranges.area_m2)

    def format_areas(name: str, level_index: int) -> list[str]:
        areas_km2 = table[name][level_index::n_levels][:_MAX_TABLE_SUBJECTS]
        return [_format_area(area_km2 * M2_PER_KM2, unit) for area_km2 in areas_km2]

    columns = [create_text_column(tr("Object"), labels[:_MAX_TABLE_SUBJECTS])]
    for level_index, level in enumerate(ranges.settings.levels):
        heading = unit.format_heading(tr("{level:g}% range").format(level=100 * level))
        columns.append(TableColumn(heading, format_areas("area_km2", level_index), is_numeric=True))
        if ranges.fits:
            limits = (format_areas(name, level_index) for name in ("area_low_km2", "area_high_km2"))
            cells = [
                low if low == MISSING_VALUE_TEXT else f"{low} \N{EN DASH} {high}"
                for low, high in zip(*limits, strict=True)
            ]
            columns.append(TableColumn(tr("95% confidence interval"), cells, is_numeric=True))
    caption = ""
    if len(labels) > _MAX_TABLE_SUBJECTS:
        caption = tr("The first {count:,} rows are shown.").format(count=_MAX_TABLE_SUBJECTS)
    return TableSection(tr("Areas"), caption, columns)


def _build_model_sections(fits: SiteFits, sites: Sites, subject_labels: list[str]) -> list[Section]:
    """Return a table of the fitted movement models, and the variogram of each."""
    site_index = fits.site_index[:_MAX_TABLE_SUBJECTS]
    subject_index = sites.subject_index[site_index]
    has_several_sites = np.bincount(sites.subject_index)[subject_index] > 1
    start_time = fits.sites.fixes.time[fits.sites.offsets[:-1]]
    labels = [
        tr("{name}, range first used on {date}").format(
            name=subject_labels[index], date=format_local_time(start_time[fit_index]).split()[0]
        )
        if has_several_sites[fit_index]
        else subject_labels[index]
        for fit_index, index in enumerate(subject_index.tolist())
    ]
    parameters = {name: values[site_index] for name, values in sites.parameters.items()}
    statuses = [
        tr("resident") if value else tr("not range-resident")
        for value in sites.has_range[site_index]
    ]
    columns = [
        create_text_column(tr("Object"), labels),
        create_text_column(tr("Status"), statuses),
        create_number_column(
            tr("Effective sample size"),
            parameters["effective_sample_size"],
            tr(
                "About the number of times that the object crossed its range. It determines the "
                "confidence interval. Below {minimum}, the object is not considered "
                "range-resident."
            ).format(minimum=MIN_EFFECTIVE_SAMPLE_SIZE),
            decimals=1,
        ),
        create_text_column(
            tr("Model"),
            parameters["model"],
            tr(
                "OU is the Ornstein-Uhlenbeck process, a random walk that is drawn to a centre. In "
                "OUF the velocity persists too. The model with the lower AIC is used."
            ),
        ),
        create_duration_column(
            tr("Range crossing time"),
            parameters["crossing_time_s"],
            tr(
                "The timescale of position autocorrelation: about the time that the object takes "
                "to cross its range."
            ),
        ),
        create_duration_column(
            tr("Velocity autocorrelation timescale"),
            parameters["velocity_time_s"],
            tr("About the time for which the object keeps its direction."),
        ),
        create_distance_column(
            tr("Location error"),
            parameters["error_m"],
            tr(
                "The location error that the model separates from the movement. It is 0 if no "
                "error was reported and none could be estimated from the fixes."
            ),
        ),
    ]
    caption = tr(
        "Each chart shows half the mean squared displacement along one axis (the semivariance) "
        "against the time between two fixes, as observed (points) and in the fitted model (line). "
        "It levels off if the object is range-resident, and keeps rising if it is not."
    )
    if len(fits.site_index) > _MAX_VARIOGRAMS:
        caption += " " + tr("The first {count:,} charts are shown.").format(count=_MAX_VARIOGRAMS)
    return [
        TableSection(tr("Movement models"), "", columns),
        TableSection(tr("Variograms"), caption, []),
        *(
            _build_variogram_chart(
                fits, index, label, f"{parameters['model'][index]}, {statuses[index]}"
            )
            for index, label in enumerate(labels[:_MAX_VARIOGRAMS])
        ),
    ]


def _build_variogram_chart(
    fits: SiteFits, fit_index: int, title: str, caption: str
) -> ChartSection:
    """Return the chart of one observed variogram and its model."""
    lag_s, observed_m2, fitted_m2 = fits.compute_variogram(fit_index)
    lag_unit = select_duration_unit(lag_s[-1:] / 2)
    area_unit = _select_area_unit(observed_m2)
    lags = lag_s / lag_unit.size
    traces = [
        create_scatter_trace(
            tr("Observed"),
            lags,
            observed_m2 / area_unit.size,
            "markers",
            marker={"color": BLUE, "size": 5},
        ),
        create_scatter_trace(tr("Model"), lags, fitted_m2 / area_unit.size, line={"color": ORANGE}),
    ]
    figure = create_figure(
        traces,
        create_axis(lag_unit.format_heading(tr("Time lag")), rangemode="tozero"),
        create_axis(area_unit.format_heading(tr("Semivariance")), rangemode="tozero"),
        _VARIOGRAM_HEIGHT_PX,
        showlegend=False,
    )
    return ChartSection(title, caption, figure, width="third")
