"""`WatchModel` and `watch_list`, on the canal of `support.canal`."""

from functools import partial

import numpy as np
import pytest

from support.canal import (
    DAY_S,
    HOUR_S,
    NORMAL_SPEED_MPS,
    NORMAL_WAYPOINTS,
    SAMPLING_INTERVAL_S,
    VOYAGE_START_S,
    fit_canal_model,
    make_canal_tracks,
    make_normal_traffic,
    make_voyage,
    make_voyage_with_detour,
    make_voyage_with_gap,
    make_voyage_with_loop,
    make_voyage_with_outliers,
    make_voyage_with_speed_change,
    make_voyage_with_stop,
)
from support.tracks import BASE_TIME, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.anomalies import model as model_module


def to_voyage_time_s(datetime_value):
    return datetime_value.astype(float) / 1000 - BASE_TIME - VOYAGE_START_S


def assert_stop_is_ranked_first(ranking):
    assert ranking["object_id"][0] == 900
    assert ranking["reason"][0] == "unusual stop"


VOYAGE_FACTORIES_BY_REASON = {
    "off route": make_voyage_with_detour,
    "wrong way": partial(make_voyage, [(30_000, 0), (0, 0)]),
    "too fast": partial(make_voyage_with_speed_change, 2.2),
    "too slow": partial(make_voyage_with_speed_change, 0.3),
    "erratic course": make_voyage_with_loop,
    "unusual stop": make_voyage_with_stop,
    "silence": make_voyage_with_gap,
    "jump": make_voyage_with_outliers,
}


@pytest.fixture(scope="module")
def normal_tracks():
    return make_canal_tracks(make_normal_traffic())


@pytest.fixture(scope="module")
def fitted_model():
    return fit_canal_model()


@pytest.fixture(scope="module")
def planar_model():
    return tm.WatchModel().fit(make_canal_tracks(make_normal_traffic(), is_planar=True))


@pytest.fixture(scope="module")
def two_lane_model():
    """Return a model in which ferries use the canal, and tugs a lane 2.5 km north of it."""
    ferry_rows = make_normal_traffic(30)
    tug_rows = make_normal_traffic(30, first_object_id=30, lane_north_m=2500)
    kinds = ["ferry"] * len(ferry_rows) + ["tug"] * len(tug_rows)
    return tm.WatchModel().fit(make_canal_tracks(ferry_rows + tug_rows, kinds=kinds))


@pytest.fixture(scope="module")
def stop_track():
    return make_canal_tracks(make_voyage_with_stop())


@pytest.fixture(scope="module")
def traffic_with_stop():
    return make_canal_tracks(make_normal_traffic() + make_voyage_with_stop())


@pytest.fixture
def traffic_with_outliers():
    return make_canal_tracks(make_normal_traffic(10) + make_voyage_with_outliers())


@pytest.fixture(scope="module")
def cross_scored_model_and_ranking(normal_tracks):
    model = tm.WatchModel()
    return model, tm.watch_list(normal_tracks, model=model).ranking


@pytest.mark.parametrize("is_planar", [False, True])
@pytest.mark.parametrize("reason", VOYAGE_FACTORIES_BY_REASON)
def test_predict_reports_reason_and_time_span_for_injected_anomaly(
    fitted_model, planar_model, reason, is_planar
):
    model = planar_model if is_planar else fitted_model
    rows = VOYAGE_FACTORIES_BY_REASON[reason]() + make_voyage(NORMAL_WAYPOINTS, object_id=901)

    result = model.predict(make_canal_tracks(rows, is_planar))

    assert result.ranking["object_id"].tolist() == [900, 901]
    assert result.ranking["reason"].tolist() == [reason, None]
    assert to_voyage_time_s(result.table["start_time"][0]) <= 3100
    assert to_voyage_time_s(result.table["end_time"][0]) >= 2500
    assert len(result.paths.geometry.offsets) == len(result.table) + 1


def test_predict_explains_duration_and_traffic_for_stop_in_lane(fitted_model, stop_track):
    alerts = fitted_model.predict(stop_track).table

    assert alerts["explanation"][0] == (
        "Stopped for 2 h. In the training data, none of the 60 trips that passed here stopped."
    )


def test_predict_reports_stop_before_it_has_ended(fitted_model, stop_track):
    stop_start_time = BASE_TIME + VOYAGE_START_S + 3000

    alerts = fitted_model.predict(stop_track.until(stop_start_time + 900)).table

    assert alerts["reason"][0] == "unusual stop"


def test_predict_reports_no_gap_when_no_other_object_reports_later(fitted_model):
    truncated_voyage = make_voyage([(0, 0), (15_000, 0)])

    alerts = fitted_model.predict(make_canal_tracks(truncated_voyage)).table

    assert len(alerts) == 0


def test_predict_reports_gap_when_other_objects_report_later(fitted_model):
    truncated_voyage = make_voyage([(0, 0), (15_000, 0)])
    complete_voyage = make_voyage(NORMAL_WAYPOINTS, object_id=901)

    alerts = fitted_model.predict(make_canal_tracks(truncated_voyage + complete_voyage)).table

    assert alerts["reason"].tolist() == ["silence"]


def test_predict_stays_within_alert_share_for_normal_voyages(fitted_model):
    tracks = make_canal_tracks(make_normal_traffic(100, first_object_id=200))

    ranking = fitted_model.predict(tracks).ranking

    assert ranking["n_events"].astype(bool).mean() <= 0.05


def test_predict_reports_no_alert_for_long_stop_at_anchorage(fitted_model):
    tracks = make_canal_tracks(make_voyage([(0, 0), (30_000, 0, 5 * DAY_S)]))

    alerts = fitted_model.predict(tracks).table

    assert len(alerts) == 0


def test_predict_reports_thin_history_far_from_training_data(fitted_model):
    remote_voyage = make_voyage([(0, 90_000), (9000, 90_000, HOUR_S), (20_000, 95_000)])

    result = fitted_model.predict(make_canal_tracks(remote_voyage))

    assert len(result.table) == 0
    assert result.ranking["reason"].tolist() == ["thin history"]


def test_predict_reports_thin_history_when_trained_on_one_voyage():
    model = tm.WatchModel().fit(make_canal_tracks(make_normal_traffic(1)))

    result = model.predict(make_canal_tracks(make_voyage_with_detour()))

    assert len(result.table) == 0
    assert result.ranking["reason"].tolist() == ["thin history"]


@pytest.mark.parametrize(
    ("kind", "expected_reason"), [("ferry", "off route"), ("tug", None), ("yacht", None)]
)
def test_predict_compares_within_kind_when_kind_has_enough_trips(
    two_lane_model, kind, expected_reason
):
    tug_lane_voyage = make_voyage([(0, 2500), (30_000, 2500)])
    tracks = make_canal_tracks(tug_lane_voyage, kinds=[kind] * len(tug_lane_voyage))

    ranking = two_lane_model.predict(tracks).ranking

    assert ranking["reason"][0] == expected_reason


@pytest.mark.parametrize(("use_z", "expected_reason"), [(False, None), (True, "off route")])
def test_predict_reports_height_deviation_only_with_use_z(use_z, expected_reason):
    training_rows = make_normal_traffic()
    training_tracks = make_canal_tracks(training_rows, z=[3000.0] * len(training_rows))
    model = tm.WatchModel(use_z=use_z).fit(training_tracks)
    voyage = make_voyage(NORMAL_WAYPOINTS)
    heights_m = [1500 if 10_000 < east_m < 20_000 else 3000 for _, _, east_m, _ in voyage]

    ranking = model.predict(make_canal_tracks(voyage, z=heights_m)).ranking

    assert ranking["reason"][0] == expected_reason


def test_watch_list_ranks_anomaly_first_with_current(normal_tracks, stop_track):
    ranking = tm.watch_list(normal_tracks, stop_track).ranking

    assert_stop_is_ranked_first(ranking)


def test_watch_list_scores_only_later_objects_with_start(traffic_with_stop):
    ranking = tm.watch_list(traffic_with_stop, start=BASE_TIME + 39 * DAY_S).ranking

    assert_stop_is_ranked_first(ranking)
    assert len(ranking) == 1


def test_watch_list_scores_all_objects_without_current_or_start(traffic_with_stop):
    ranking = tm.watch_list(traffic_with_stop).ranking

    assert_stop_is_ranked_first(ranking)
    assert len(ranking) == 61


def test_watch_list_raises_when_start_precedes_end_of_training_data(fitted_model, stop_track):
    expected_message = "`start` is 2024-03-01 00:00:00 UTC, which is before the model's last fix"

    with pytest.raises(tm.TrackMinerError, match=expected_message):
        tm.watch_list(None, stop_track, start=BASE_TIME, model=fitted_model)


def test_watch_list_raises_when_start_is_set_without_tracks(fitted_model):
    with pytest.raises(tm.TrackMinerError, match="`start` is set, but there are no tracks"):
        tm.watch_list(None, start=BASE_TIME + VOYAGE_START_S, model=fitted_model)


def test_fit_raises_when_tracks_have_no_timestamps(stop_track):
    with pytest.raises(tm.TrackMinerError, match="`tracks` has no timestamps"):
        tm.WatchModel().fit(stop_track.with_metadata(is_timed=False))


def test_predict_raises_when_current_has_no_timestamps(fitted_model, stop_track):
    with pytest.raises(tm.TrackMinerError, match="`current` has no timestamps"):
        fitted_model.predict(stop_track.with_metadata(is_timed=False))


def test_watch_list_gives_same_scores_as_fitted_model_without_current(
    cross_scored_model_and_ranking, fitted_model
):
    _, ranking = cross_scored_model_and_ranking

    assert ranking["score"] == pytest.approx(fitted_model.predict().ranking["score"])


def test_load_gives_same_scores_as_fitted_model_when_saved_after_cross_scoring(
    cross_scored_model_and_ranking, fitted_model, stop_track, tmp_path
):
    model, _ = cross_scored_model_and_ranking
    model.save(tmp_path / "watch.tmm")

    alerts = tm.load(tmp_path / "watch.tmm").predict(stop_track).table

    assert len(alerts) > 0
    assert alerts["score"] == pytest.approx(fitted_model.predict(stop_track).table["score"])


def test_watch_list_reports_more_alerts_with_larger_alert_share():
    tracks = tm.simulate("fleet", 40).tracks

    strict_alerts = tm.watch_list(tracks, model=tm.WatchModel(alert_share=0.02)).table
    lenient_alerts = tm.watch_list(tracks, model=tm.WatchModel(alert_share=0.3)).table

    assert len(strict_alerts) < len(lenient_alerts)


@pytest.mark.parametrize("has_current", [False, True])
def test_watch_list_skips_screening_when_input_is_screened(
    traffic_with_outliers, has_current, monkeypatch
):
    current = traffic_with_outliers if has_current else None
    monkeypatch.delattr(model_module, "screen_tracks")

    alerts = tm.watch_list(traffic_with_outliers, current).table

    assert "jump" in alerts["reason"].tolist()


def test_load_restores_outliers_and_alerts_of_saved_model(traffic_with_outliers, tmp_path):
    model = tm.WatchModel()
    expected = tm.watch_list(traffic_with_outliers, model=model).table
    model.save(tmp_path / "watch.tmm")

    loaded_model = tm.load(tmp_path / "watch.tmm")

    assert loaded_model.history.n_fixes == traffic_with_outliers.n_fixes + 3
    np.testing.assert_equal(dict(loaded_model.predict().table.columns), dict(expected.columns))


def test_watch_list_screens_with_derived_limit_after_custom_max_speed(traffic_with_outliers):
    cleaned_tracks = tm.clean_tracks(traffic_with_outliers, max_speed=1000).tracks
    assert cleaned_tracks.n_fixes > traffic_with_outliers.n_fixes

    result = tm.watch_list(cleaned_tracks)

    assert result.tracks.n_fixes == traffic_with_outliers.n_fixes


def make_dense_traffic(start_s, n_voyages=24):
    """Return the rows of voyages that start ten minutes apart, so that ten are in the canal."""
    return [
        row
        for index in range(n_voyages)
        for row in make_waypoint_rows(
            900 + index,
            start_s + 601 * index,
            NORMAL_WAYPOINTS,
            NORMAL_SPEED_MPS,
            SAMPLING_INTERVAL_S,
        )
    ]


def remove_rows(rows, start_s, end_s, object_id=None):
    """Return `rows` without those between two times, of `object_id` or of all objects."""
    return [row for row in rows if not (start_s < row[1] < end_s and object_id in (None, row[0]))]


def test_predict_reports_only_individual_gap_during_feed_outage(fitted_model):
    rows = make_dense_traffic(VOYAGE_START_S)
    rows = remove_rows(rows, VOYAGE_START_S + 7000, VOYAGE_START_S + 9700)
    rows = remove_rows(rows, VOYAGE_START_S + 14_000, VOYAGE_START_S + 16_000, object_id=920)

    alerts = fitted_model.predict(make_canal_tracks(rows)).table

    assert alerts["object_id"].tolist() == [920]
    assert alerts["reason"].tolist() == ["silence"]


def test_predict_reports_object_that_stays_dark_after_outage(fitted_model):
    rows = make_dense_traffic(VOYAGE_START_S)
    rows = remove_rows(rows, VOYAGE_START_S + 7000, VOYAGE_START_S + 7900)
    rows = remove_rows(rows, VOYAGE_START_S + 7000, np.inf, object_id=908)

    alerts = fitted_model.predict(make_canal_tracks(rows)).table

    assert alerts["object_id"].tolist() == [908]


def test_fit_learns_no_gaps_from_outage():
    rows = remove_rows(make_dense_traffic(0), 7000, 9700)

    model = tm.WatchModel().fit(make_canal_tracks(rows))

    assert len(model.fitted_state.reference.gaps) == 0


@pytest.mark.parametrize(("n_missed_passes", "expected_count"), [(0, 0), (4, 1)])
def test_predict_reports_gap_between_passes_only_if_longer_than_routine(
    fitted_model, n_missed_passes, expected_count
):
    rows = make_waypoint_rows(900, VOYAGE_START_S, [(0, 0), (30_000, 0)], NORMAL_SPEED_MPS, 1)
    rows = [row for row in rows if row[1] % 240 < 30]
    gap_start_s = VOYAGE_START_S + 2430
    rows = remove_rows(rows, gap_start_s, gap_start_s + 240 * n_missed_passes)

    result = fitted_model.predict(make_canal_tracks(rows))

    assert len(result.segmented_tracks.gaps) == expected_count
    assert result.table["reason"].tolist().count("silence") == expected_count


def test_predict_reports_no_gap_when_track_ends_at_rest_with_noise(fitted_model):
    rows = make_voyage(NORMAL_WAYPOINTS)
    object_id, time_s, east_m, north_m = rows.pop()
    rows.append((object_id, time_s, east_m + 70, north_m))
    rows += make_waypoint_rows(901, time_s, NORMAL_WAYPOINTS, NORMAL_SPEED_MPS, SAMPLING_INTERVAL_S)

    result = fitted_model.predict(make_canal_tracks(rows))

    assert len(result.segmented_tracks.trailing_gaps) == 0
