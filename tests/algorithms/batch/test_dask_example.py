"""The Dask example of release 0.1, which its users have copied, still gives correct results."""

import importlib

import numpy as np
import pytest

from support.cluster import start_dask_client
from support.tracks import BASE_TIME, REPOSITORY_ROOT, make_daily_route_rows, make_geographic_tracks
from trackminer.algorithms.cooccurrence.daily_table import DailySettings
from trackminer.algorithms.cooccurrence.daily_update import daily_cooccurrence
from trackminer.algorithms.encounters.detection import find_encounters
from trackminer.algorithms.places.detection import detect_stays
from trackminer.algorithms.segmentation.continuity import Continuity
from trackminer.algorithms.timestamps.time_zones import DAY_S

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def example():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(REPOSITORY_ROOT / "tests" / "released")
        yield importlib.import_module("on_dask")


@pytest.fixture(scope="module")
def tracks():
    """Return five objects that travel together across midnight on three nights."""
    rows = []
    for object_id in range(5):
        stops = [(0, 20 * object_id), (5000, 0), (5000, 4000 * (object_id % 2 + 1))]
        rows += make_daily_route_rows(
            object_id, stops, range(3), start_hour=23.2 + object_id / 300, stay_duration_s=1500
        )
    return make_geographic_tracks(rows)


@pytest.fixture(scope="module")
def dask_results(example, tracks, tmp_path_factory):
    """Return the example's results from two workers, for `tracks` in one file per day."""
    directory = tmp_path_factory.mktemp("days")
    paths = [directory / f"{day}.npz" for day in range(4)]
    for day, path in enumerate(paths):
        is_in_day = (tracks.time - BASE_TIME) // DAY_S == day
        np.savez(
            path,
            id=tracks.track[is_in_day],
            time=tracks.time[is_in_day],
            lon=tracks.x[is_in_day],
            lat=tracks.y[is_in_day],
        )
    with start_dask_client() as client:
        return example.mine(client, paths, directory, 3)


@pytest.fixture(scope="module")
def expected_visits(example, tracks):
    return detect_stays(tracks, example.STAYS, example.PLACE_SIZE).visits


def has_interval_across_midnight(intervals):
    return (intervals.start // DAY_S < intervals.end // DAY_S).any()


def assert_columns_close(actual, expected, column_names):
    for name in column_names.split():
        np.testing.assert_allclose(
            getattr(actual, name), getattr(expected, name), rtol=0, atol=1e-3, err_msg=name
        )


def test_mine_returns_single_process_visits_across_midnight(dask_results, expected_visits):
    assert has_interval_across_midnight(expected_visits)
    assert_columns_close(dask_results["visits"], expected_visits, "object_ids place_ids start end")


def test_mine_returns_single_process_encounters_across_midnight(dask_results, example, tracks):
    continuity = Continuity(example.MAX_GAP, example.MAX_SPEED)
    expected = find_encounters(tracks, example.DISTANCE, continuity).spans

    assert has_interval_across_midnight(expected)
    assert_columns_close(dask_results["encounters"], expected, "a b start end closest_m")


def test_mine_returns_single_process_daily_table(dask_results, example, tracks):
    expected = daily_cooccurrence(tracks, DailySettings(2 * example.DISTANCE, example.MAX_GAP))

    assert len(expected)
    assert_columns_close(
        dask_results["daily"], expected, "day object_a object_b duration_s tracked_s distance_m"
    )


def test_mine_returns_single_process_sequences(dask_results, example, expected_visits):
    expected = sorted(example.sequences_of(expected_visits))

    assert expected
    assert dask_results["sequences"] == expected
