"""The scores of early warnings in a backtest, beside those of constant velocity.

An event is an encounter or a zone arrival. Forecasts are made at regular instants, in blocks of
consecutive instants. A case is one object and one target (another object or a zone) at one instant.
A method warns of a case if it gives it at least `WARNING_PROBABILITY`. An episode is a run of cases
of one object and target at consecutive instants: a warning that is repeated counts once, and so does
an event that is foreseeable from several instants.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.operations import find_unique_values, mark_run_starts
from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...data.table import Table
from ...modeling.metrics import compute_mean_or_nan
from ...timestamps.time_zones import HOUR_S
from .detection import Events

WARNING_PROBABILITY = 0.5
"""The probability from which a predicted event counts as a warning."""
_RELIABILITY_BIN_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9)
"""The lower bounds of the ranges of probability that are compared with the observed frequency."""


@dataclass(frozen=True)
class BacktestSchedule:
    """The object and the instant of each query of a backtest. Arrays have shape (n_queries,)."""

    object_index: IndexArray
    """The object of the query."""
    time: FloatArray
    """The Unix time of its instant."""
    instant_index: IndexArray
    """The number of that instant. Consecutive instants have consecutive numbers."""
    is_at_block_edge: BoolArray
    """Whether the instant is the first or the last of its block."""
    monitored_s: float
    """The total duration of the blocks."""


@dataclass(frozen=True)
class WarningScores:
    """The scores of one method for one kind of event."""

    event: str
    """'encounter' or 'arrival'."""
    method: str
    """'auto', or 'straight' for constant velocity."""
    metrics: dict[str, float]
    """The values of the method's row in the table of `build_warning_table`, by column."""
    reliability: Table
    """For each range of probability: `n_cases`, their mean `probability` and their `frequency`."""


def score_warnings(
    event: str,
    method: str,
    schedule: BacktestSchedule,
    predicted: Events,
    ranked: Events,
    true_events: Events,
) -> WarningScores:
    """Score the events `predicted` against `true_events`.

    The probabilities of `ranked` only order the cases, for the average precision.
    """
    warned = predicted.select_rows(predicted.probability >= WARNING_PROBABILITY)
    is_correct = true_events.get_probabilities(warned.key) > 0
    warning_index = _label_episodes(warned, schedule, event)
    is_true_warning = np.bincount(warning_index, is_correct) > 0

    # An episode that a block cuts off could not be warned of from all its instants.
    event_index = _label_episodes(true_events, schedule, event)
    is_whole = np.bincount(event_index, schedule.is_at_block_edge[true_events.query_index]) == 0
    case_lead_s = true_events.time[:, 1] - schedule.time[true_events.query_index]
    is_warned = warned.get_probabilities(true_events.key) > 0
    lead_time_s = np.full(len(is_whole), -np.inf)
    np.maximum.at(lead_time_s, event_index[is_warned], case_lead_s[is_warned])
    lead_time_s = lead_time_s[is_whole]
    is_detected = np.isfinite(lead_time_s)

    listed = predicted.select_rows(predicted.probability >= _RELIABILITY_BIN_EDGES[0])
    true_time = true_events.get_median_times(listed.key)
    is_true = np.isfinite(true_time)
    reliability = _compute_reliability(listed.probability, is_true)
    deviation = np.abs(reliability["probability"] - reliability["frequency"])
    is_in_interval = (true_time >= listed.time[:, 0]) & (true_time <= listed.time[:, 2])
    has_interval = event == "arrival" and method == "auto"
    metrics = {
        "tested_s": float(schedule.monitored_s),
        "n_events": len(lead_time_s),
        "n_warnings": len(is_true_warning),
        "precision": compute_mean_or_nan(is_true_warning),
        "recall": compute_mean_or_nan(is_detected),
        "lead_time_s": float(np.median(lead_time_s[is_detected])) if is_detected.any() else np.nan,
        "false_per_hour": (~is_true_warning).sum() * HOUR_S / (schedule.monitored_s or np.nan),
        "average_precision": _compute_average_precision(ranked, true_events),
        "calibration_error": compute_mean_or_nan(np.repeat(deviation, reliability["n_cases"])),
        "within_interval": compute_mean_or_nan(is_in_interval[is_true & has_interval]),
    }
    return WarningScores(event, method, metrics, reliability)


def build_warning_table(scores: list[WarningScores]) -> Table:
    """Return one row for each of `scores`. There are no rows if it is empty."""
    no_events = Events.create_empty()
    no_indices = no_events.query_index
    schedule = BacktestSchedule(no_indices, np.zeros(0), no_indices, np.zeros(0, dtype=bool), 0)
    template = score_warnings("", "", schedule, no_events, no_events, no_events).metrics
    return Table(
        {
            "event": np.array([row.event for row in scores], dtype=object),
            "method": np.array([row.method for row in scores], dtype=object),
            **{
                name: np.array([row.metrics[name] for row in scores], dtype=type(value))
                for name, value in template.items()
            },
        }
    )


def _label_episodes(events: Events, schedule: BacktestSchedule, event: str) -> IndexArray:
    """Return the index of the episode of each case in `events`, of the kind `event`."""
    subject = schedule.object_index[events.query_index]
    target = events.target_index
    if event == "encounter":
        subject, target = np.sort([subject, schedule.object_index[target]], axis=0)
    instant_index = schedule.instant_index[events.query_index]
    order = np.lexsort((instant_index, target, subject))
    is_start = mark_run_starts(
        subject[order], target[order], instant_index[order] - np.arange(len(order))
    )
    episode_index = np.empty(len(order), dtype=np.int64)
    episode_index[order] = np.cumsum(is_start) - 1
    return episode_index


def _compute_reliability(probability: FloatArray, is_true: BoolArray) -> Table:
    """Return `WarningScores.reliability`, without the ranges that have no case."""
    _, bin_index = np.unique(np.digitize(probability, _RELIABILITY_BIN_EDGES), return_inverse=True)
    n_cases = np.bincount(bin_index)
    return Table(
        {
            "n_cases": n_cases,
            "probability": np.bincount(bin_index, probability) / n_cases,
            "frequency": np.bincount(bin_index, is_true) / n_cases,
        }
    )


def _compute_average_precision(ranked: Events, true_events: Events) -> float:
    """Return the mean precision at the rank of each true case. An unranked one counts as 0."""
    if not len(true_events):
        return np.nan
    score = -ranked.probability
    threshold_index = find_unique_values(score).searchsorted(score)
    n_true = np.bincount(threshold_index, true_events.get_probabilities(ranked.key) > 0)
    precision = np.cumsum(n_true) / np.cumsum(np.bincount(threshold_index))
    return float(n_true @ precision / len(true_events))
