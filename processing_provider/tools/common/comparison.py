"""The parameters of the tools that measure distances between tracks."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import QgsProcessingParameterDefinition

from .... import algorithms
from ...framework.log import ToolLog
from ...framework.parameter_values import ParameterValues
from ...parameters import builders, shared
from ...text import tr

_METHOD_OPTIONS = ("auto", "sttca")
_COMPARE_OPTIONS = ("route and speed", "route only", "path")
"""The untranslated options of `COMPARE`, in the order in which the parameter lists them."""


def create_comparison_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield the parameters that define how two tracks are compared."""
    yield from builders.mark_as_advanced(
        builders.create_enum_parameter(
            "METHOD",
            tr("Method"),
            tr(
                "How tracks are sampled for comparison. 'auto' interpolates between fixes, and treats "
                "the track that ends first as remaining at its last position. 'sttca' is the "
                "published spatio-temporal trajectory clustering algorithm: it uses the recorded "
                "fixes, and only until the shorter track ends."
            ),
            _METHOD_OPTIONS,
        )
    )
    yield builders.create_enum_parameter(
        "COMPARE",
        tr("Compare by"),
        tr(
            "What must match for two tracks to be similar. 'route and speed' compares positions "
            "at the same time since departure. 'route only' compares positions at the same "
            "fraction of the distance travelled. 'path' also tolerates different start and end "
            "points along the same route, which suits incomplete tracks. Lines without times need "
            "'route only' or 'path'."
        ),
        [tr("route and speed"), tr("route only"), tr("path")],
    )
    yield builders.create_setting_parameter(
        "EITHER_WAY",
        algorithms.Comparison.setting("either_way"),
        tr("Ignore the direction of travel"),
        tr("If ticked, tracks that follow the same route in opposite directions count as similar."),
    )
    yield from builders.mark_as_advanced(
        *shared.create_height_parameters(),
        builders.create_setting_parameter(
            "WINDOW_POINTS",
            algorithms.Comparison.setting("window_points"),
            tr("Time steps per comparison window"),
            tr(
                "Tracks are compared in consecutive time windows of this many time steps. A time "
                "step is one sampling interval, or longer if trips have very many fixes. Longer "
                "windows tolerate larger differences in timing."
            ),
        ),
        shared.create_max_gap_parameter(),
    )


def read_comparison_settings(parameters: ParameterValues) -> algorithms.Comparison:
    """Return the `Comparison` that the parameters of `create_comparison_parameters` define."""
    compare_option = parameters.read_enum("COMPARE", _COMPARE_OPTIONS)
    return algorithms.Comparison(
        **parameters.read_arguments(
            window_points="WINDOW_POINTS", use_z="USE_Z", either_way="EITHER_WAY"
        ),
        by_route=compare_option == "route only",
        by_path=compare_option == "path",
        published=parameters.read_enum("METHOD", _METHOD_OPTIONS) == "sttca",
    )


def log_comparison_settings(log: ToolLog, comparison: algorithms.Comparison) -> None:
    """Log the length of the time windows, if `comparison` uses time."""
    if comparison.needs_time:
        message = tr(
            "Tracks are compared in windows of {count:,} {count:step|steps} of {step:g} s."
        )
        log.info(message.format(count=comparison.window_points, step=comparison.step))
