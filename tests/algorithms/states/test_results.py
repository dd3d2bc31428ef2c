"""The points, segments and daily time budget of a prediction."""

import numpy as np
import pytest

from support.states import DAY_S, HOUR_S, START_TIME, simulate_markov_walks
from trackminer import algorithms as tm
from trackminer.algorithms.summary import days


@pytest.fixture(scope="module")
def model():
    return tm.StateModel(n_states=2).fit(simulate_markov_walks().tracks)


@pytest.fixture(scope="module")
def tracks():
    """Return two objects that move at 1 km/h, but only 3 km in a gap of 50 hours."""
    hours = np.r_[0:101, 150:300]
    east_km = np.where(hours >= 150, hours - 47, hours)
    return tm.make_tracks(
        np.repeat(["a", "b"], len(hours)),
        np.tile(START_TIME + hours * HOUR_S, 2),
        np.tile(1000.0 * east_km, 2),
        np.zeros(2 * len(hours)),
        space=tm.PLANE,
    )


def sum_by_date(budget, is_selected):
    _, date_index = np.unique(budget["date"], return_inverse=True)
    return np.bincount(date_index, budget["duration_s"] * is_selected)


def test_segments_end_at_unknown_gap(model, tracks):
    segments = model.predict(tracks).segments

    assert segments["state"].tolist() == ["fast"] * 4
    assert segments["duration_s"].tolist() == [100 * HOUR_S, 149 * HOUR_S] * 2
    assert segments["speed_kmh"] == pytest.approx([1] * 4)
    assert np.diff(segments.geometry.offsets).tolist() == [101, 150] * 2


def test_segments_cover_records_without_overlap(model):
    prediction = model.predict()
    segments = prediction.segments

    assert segments["duration_s"].sum() == prediction.tracks.duration_s.sum()
    assert segments["length_m"].sum() == pytest.approx(prediction.tracks.length_m.sum())


def test_budget_gives_unknown_gap_no_state_and_no_distance(model, tracks):
    budget = model.predict(tracks.select([0])).budget

    unknown_s = sum_by_date(budget, np.equal(budget["state"], None))

    assert (unknown_s / HOUR_S).tolist() == [0, 0, 0, 0, 20, 24, 6, 0, 0, 0, 0, 0, 0]
    assert np.nansum(budget["distance_m"]) == pytest.approx(249_000)


def test_budget_lists_states_with_zero_time(model, tracks):
    budget = model.predict(tracks).budget

    assert budget["state"][:2].tolist() == ["slow", "fast"]
    assert budget["time_fraction"][:2].tolist() == [0, 1]


def test_budget_adds_up_to_local_days_across_daylight_saving(model):
    walk = simulate_markov_walks(n_objects=1, n_fixes=73).tracks
    march_9_noon_utc = START_TIME + 68.5 * DAY_S
    tracks = walk.replace_columns(time=walk.time - START_TIME + march_9_noon_utc)

    budget = model.predict(tracks, zone_name="America/New_York").budget

    assert (sum_by_date(budget, True) / HOUR_S).tolist() == [17, 23, 24, 8]


def test_budget_days_do_not_exceed_24_hours_when_empty_days_are_omitted(model, tracks, monkeypatch):
    monkeypatch.setattr(days, "MAX_EMPTY_DAYS", 0)

    budget = model.predict(tracks.select([0])).budget

    assert (sum_by_date(budget, True) / HOUR_S).tolist() == [24] * 11 + [11]


def test_budget_gives_gap_a_state_when_within_max_gap(tracks):
    budget = tm.StateModel(n_states=2, max_gap=3 * DAY_S).fit(tracks).predict().budget

    assert None not in budget["state"].tolist()


def test_table_gives_no_state_to_fix_between_unknown_gaps(model, tracks):
    hours = (tracks.time - START_TIME) / HOUR_S
    is_isolated = hours == 200
    slowed_x = np.where(hours >= 200, tracks.x - 47_000 * (1 + (hours > 200)), tracks.x)
    sparse_tracks = tracks.replace_columns(x=slowed_x).filter_fixes(
        is_isolated | (hours <= 150) | (hours >= 250)
    )

    table = model.predict(sparse_tracks).table

    isolated_hours = (sparse_tracks.time[np.equal(table["state"], None)] - START_TIME) / HOUR_S
    assert isolated_hours.tolist() == [150, 200] * 2


def test_sum_by_hour_uses_local_hours(model, tracks):
    prediction = model.predict(tracks.until(START_TIME + 2 * HOUR_S), zone_name="Asia/Tokyo")

    assert prediction.sum_by_hour(1).tolist() == [0] * 9 + [2 * HOUR_S] * 2 + [0] * 13
