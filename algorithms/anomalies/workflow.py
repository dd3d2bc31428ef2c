"""`watch_list`: training, scoring and learning in one call.

A model's history is all training data that it has received. The scored tracks are never compared
with their own fixes in that history, so a repeated call gives the same alerts and the same model.
To cross-score is to score each object against the other objects.
"""

from __future__ import annotations

import copy

import numpy as np

from ..data.settings import validate_argument
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..timestamps.time_zones import DAY_S, MILLISECOND_S
from .model import WatchModel, restore_outliers
from .results import WatchList
from .zone_rules import ZoneRules


def watch_list(
    tracks: Tracks | None,
    current: Tracks | None = None,
    *,
    start: float | None = None,
    model: WatchModel | None = None,
    rules: ZoneRules | None = None,
    learn_current: bool = False,
    training_days: int | None = None,
    progress: ProgressCallback = discard_progress,
) -> WatchList:
    """Detect anomalies: unusual routes, directions, speeds, maneuvers, stops, gaps and jumps.

    With neither `current` nor `start`, each object is scored against the other objects, during the
    period of `tracks`. Otherwise the scored fixes are excluded from the training data with which
    they are compared.

    Parameters
    ----------
    tracks : Tracks or None
        The training data. It may be None if `model` is already trained.
    current : Tracks, optional
        The tracks to score. By default they are `tracks`.
    start : float, datetime or str, optional
        Only earlier fixes are training data, and only events that end later are reported. A number
        is Unix seconds. By default the data is not split by time.
    model : WatchModel, optional
        Provides the settings and any earlier training data. `tracks` are added to it, unless the
        call fails or is canceled. By default it is a new model with default settings.
    rules : ZoneRules, optional
        Speed limits and forbidden zones. Each violation is an alert.
    learn_current : bool, default False
        Whether to add the scored tracks to `model` after scoring them.
    training_days : int, optional
        With `learn_current`, each refit of `model` deletes the fixes that are older than this many
        days. By default it keeps all.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.

    Returns
    -------
    WatchList
        It has the `table` of alerts, their `paths` and `incidents`, the `ranking` of objects, and
        their tracks as `context`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> len(watch_list(simulate("fleet", 8).tracks, start="2024-01-06").ranking)
    8
    """
    start = validate_argument("as_of", start=start)
    is_learning = bool(validate_argument("boolean", learn_current=learn_current) and model)
    max_age_s = DAY_S * (validate_argument(training_days=training_days) or np.inf)
    model = model or WatchModel()
    # An update rebinds a model's attributes and mutates none, so a shallow copy isolates it.
    staged_model = copy.copy(model)
    if current is None and start is None:
        result = _cross_score(staged_model, tracks, rules, progress)
    else:
        result = _score_and_learn(
            staged_model, tracks, current, start, rules, is_learning, max_age_s, progress
        )
    vars(model).update(vars(staged_model))
    return result


def _cross_score(
    model: WatchModel, tracks: Tracks | None, rules: ZoneRules | None, progress: ProgressCallback
) -> WatchList:
    """Add `tracks` to `model`, and report the events of its history from their start on."""
    since = None
    if tracks is not None:
        if model.has_history and len(tracks):
            since = float(tracks.start_time.min()) - MILLISECOND_S
        model.add_training_data(tracks, create_subprogress(progress, 0, 0.2))
    return model.predict(since=since, rules=rules, progress=create_subprogress(progress, 0.2, 1))


def _score_and_learn(
    model: WatchModel,
    tracks: Tracks | None,
    current: Tracks | None,
    start: float | None,
    rules: ZoneRules | None,
    is_learning: bool,
    max_age_s: float,
    progress: ProgressCallback,
) -> WatchList:
    """Implement `watch_list` with `current` or `start`, modifying `model` in place."""
    scored_tracks = tracks if current is None else current
    if scored_tracks is None:
        raise TrackMinerError(
            "`start` is set, but there are no tracks to score after that time. Provide "
            "`current` or `tracks`."
        )
    model.dropped = None
    scoring_end = 0.8 if is_learning else 1.0
    scoring_progress = create_subprogress(progress, 0, scoring_end)
    if tracks is not None:
        # The fixes before `start` are screened separately, so that later ones cannot affect them.
        training_tracks = tracks if start is None else restore_outliers(tracks).until(start)
        model.add_training_data(training_tracks, create_subprogress(scoring_progress, 0, 0.2))

    scored_fixes = restore_outliers(scored_tracks)
    scored_fixes = scored_fixes.filter_fixes(
        scored_fixes.time > (-np.inf if start is None else start)
    )
    # A refit precedes the scoring, so that a repeated call finds the fixes among the appended ones.
    last_fix_time = model.history.get_last_fix_times(scored_fixes.object_ids)
    if is_learning and (scored_fixes.end_time > last_fix_time).any():
        model.schedule_refit(max_age_s)
    reference_model = model.exclude_fixes(scored_fixes)
    if start is not None:
        reference_model.require_no_history_after(start)
    if model.history.n_fixes and not reference_model.history.n_fixes:
        # The history has nothing but the scored fixes, so they can only be compared with each other.
        has_new_fixes = scored_fixes.n_fixes > model.history.n_fixes
        new_tracks = scored_tracks if has_new_fixes else None
        result = _cross_score(copy.copy(model), new_tracks, rules, scoring_progress)
    else:
        reference_model.ensure_fitted_state(create_subprogress(scoring_progress, 0.2, 0.6))
        result = reference_model.predict(
            scored_tracks,
            since=start,
            rules=rules,
            progress=create_subprogress(scoring_progress, 0.6, 1),
        )
    if is_learning:
        training_model = copy.copy(model)
        model.append_scored_tracks(scored_tracks, create_subprogress(progress, scoring_end, 1))
        if tracks is not None:
            # Callers report these for `tracks`, as they do without learning.
            model.merge_counts = training_model.merge_counts
        model.dropped = model.dropped or training_model.dropped
    return result
