"""`mine_folder` gives the results of unsharded processing, and resumes after an interruption."""

import os
import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest

from support.cluster import start_dask_client
from support.collars import make_collar_rows, make_moored_rows, simulate_path
from support.tracks import BASE_TIME, make_daily_route_rows, make_geographic_tracks, to_lon_lat
from trackminer import algorithms as tm
from trackminer.algorithms.batch import encounters, mining, sharding
from trackminer.algorithms.cleaning.screening import restore_removed_fixes
from trackminer.algorithms.timestamps.time_zones import DAY_S

arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")
csv = pytest.importorskip("pyarrow.csv")

UNSHARDED_ENCOUNTER_COLUMNS = (
    "kind",
    "moving",
    "uncertainty_m",
    "relative_speed_kmh",
    "crossing_angle",
    "basis",
)
"""The columns of `find_encounters` that `mine_folder` does not write."""


@pytest.fixture(scope="module", autouse=True)
def small_shards():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(mining, "TARGET_FIXES_PER_SHARD", 7000)
        yield


def make_edge_case_columns():
    """Return the id, time, x and y columns of a data set with the cases that sharding could break.

    It has outlier positions and dates, invalid rows, objects with too few fixes to derive their
    defaults, and encounters across midnight.
    """
    noisy = restore_removed_fixes(tm.simulate("stays", 8).tracks)
    fleet = tm.simulate("fleet", 10).tracks
    stops = [(0, 0), (5000, 0), (5000, 4000)]
    overnight_rows = []
    for object_id in range(3):
        overnight_rows += make_daily_route_rows(
            object_id, stops, range(3), start_hour=23.2 + object_id / 300, stay_duration_s=1500
        )
    overnight = make_geographic_tracks(overnight_rows)
    overnight_time = overnight.time - BASE_TIME + fleet.time.min() // DAY_S * DAY_S
    sparse_ids = np.arange(40) // 4 + 50
    sparse_time = fleet.time[300:340] + np.arange(40) ** 2
    column_sets = [
        (noisy.track, noisy.time, noisy.x, noisy.y),
        (fleet.track + 20, fleet.time, fleet.x, fleet.y),
        (overnight.track + 100, overnight_time, overnight.x, overnight.y),
        (sparse_ids, sparse_time, fleet.x[300:340], fleet.y[300:340]),
    ]
    object_ids, time, x, y = map(np.concatenate, zip(*column_sets, strict=True))
    x[7] = np.nan
    time[9] = np.nan
    time[11] = time[12]
    return object_ids, time.round(), x, y


def to_datetimes(unix_time):
    return np.where(
        np.isfinite(unix_time), np.nan_to_num(unix_time).astype("M8[s]"), np.datetime64("NaT", "s")
    )


def write_daily_files(directory, columns, suffix):
    """Write the id, time, x and y `columns` as up to nine files of a day each; return `directory`."""
    object_ids, time, x, y = columns
    directory.mkdir(exist_ok=True)
    timestamps = arrow.array(to_datetimes(time), arrow.timestamp("s", "UTC"))
    table = arrow.table({"id": object_ids, "time": timestamps, "lon": x, "lat": y})
    row_days = np.clip(np.nan_to_num(time - np.nanmedian(time)) // DAY_S, -4, 4)
    write_table = csv.write_csv if suffix == "csv" else parquet.write_table
    for file_index, day in enumerate(np.unique(row_days)):
        write_table(table.filter(row_days == day), directory / f"{file_index}.{suffix}")
    return directory


def assert_table_equal(path, expected_table, key_names, ignored_names=()):
    """Compare the Parquet table at `path` with `expected_table`, both sorted by `key_names`."""
    actual_table = parquet.read_table(path).sort_by([(name, "ascending") for name in key_names])
    order = np.lexsort(
        [np.unique(expected_table[name], return_inverse=True)[1] for name in key_names[::-1]]
    )
    assert len(actual_table) == len(expected_table) > 0
    for name in set(expected_table.columns) - set(ignored_names):
        actual = actual_table[name].to_numpy()
        expected = expected_table[name][order]
        if expected.dtype.kind == "M":
            assert np.abs((actual - expected).astype("m8[ms]").astype(int)).max() <= 1, name
        elif expected.dtype.kind in "if":
            expected = np.ma.filled(expected.astype(float), np.nan)
            np.testing.assert_allclose(actual.astype(float), expected, atol=2e-3, err_msg=name)
        else:
            assert actual.tolist() == expected.tolist(), name


def assert_equals_unsharded_results(result, columns, settings):
    """Compare every table of `result` with that of the in-memory function for all `columns`."""
    object_ids, time, x, y = columns
    tracks = tm.make_tracks(object_ids, to_datetimes(time), x, y)
    paths = result.tables
    event_keys = ("object_id", "start_time")
    pair_keys = ("object_a", "object_b")

    stay_rule = tm.StayRule(
        settings.stay_radius, settings.stay_duration, method=settings.stay_method
    )
    stays = tm.detect_stays(tracks, stay_rule)
    assert_table_equal(paths["stays"], stays.table, event_keys)
    assert_table_equal(paths["places"], stays.places.table, ("place_id",))

    trip_rule = tm.TripRule(settings.max_gap, stay_rule).resolve_defaults(tracks)
    assert_table_equal(paths["trips"], tm.build_trips(tracks, trip_rule).table, event_keys)

    continuity = tm.Continuity.derive(tracks, settings.max_gap)
    expected_encounters = tm.find_encounters(tracks, settings.distance, continuity)
    assert_table_equal(
        paths["encounters"],
        expected_encounters.table,
        (*pair_keys, "start_time"),
        ignored_names=UNSHARDED_ENCOUNTER_COLUMNS,
    )
    assert result.distance == expected_encounters.distance_m

    daily_settings = tm.DailySettings(
        settings.distance, settings.max_gap, zone_name=settings.zone_name
    )
    daily_table = tm.daily_cooccurrence(tracks, daily_settings).table
    assert_table_equal(paths["daily"], daily_table, ("date", *pair_keys))

    anomalies = tm.watch_list(tracks, start=result.watch_start)
    assert_table_equal(paths["alerts"], anomalies.table, (*event_keys, "reason"))
    assert_table_equal(paths["ranking"], anomalies.ranking, ("rank",))

    reasons = parquet.read_table(paths["rejected"])["reason"].to_pylist()
    assert sorted(reasons) == sorted(tm.clean_tracks(tracks).rejected["reason"])
    assert result.n_rejected == len(reasons)
    assert result.n_fixes == tracks.n_fixes

    # The data set must exercise the edge cases.
    spans = expected_encounters.spans
    assert (spans.start // DAY_S < spans.end // DAY_S).any()
    assert len(set(reasons)) >= 6


@pytest.fixture(scope="module", params=["csv", "parquet"])
def finished_run(request, tmp_path_factory):
    """Return a run on CSV files with defaults, or on Parquet files with text ids and settings."""
    object_ids, time, x, y = make_edge_case_columns()
    settings = tm.FolderSettings()
    if request.param == "parquet":
        object_ids = np.char.zfill(object_ids.astype(str), 3).astype(object)
        settings = tm.FolderSettings(
            stay_duration=900, max_gap=3000, distance=300, zone_name="Asia/Tokyo"
        )
    columns = (object_ids, time, x, y)
    directory = tmp_path_factory.mktemp(request.param)
    input_directory = write_daily_files(directory / "input", columns, request.param)
    result = tm.mine_folder(input_directory, directory / "results", settings=settings)
    return SimpleNamespace(result=result, columns=columns, settings=settings)


def test_mine_folder_equals_unsharded_results(finished_run):
    assert_equals_unsharded_results(
        finished_run.result, finished_run.columns, finished_run.settings
    )


def test_mine_folder_equals_unsharded_encounters_for_long_gaps_and_sparse_fixes(tmp_path):
    rows = make_moored_rows(1, 0, gap_s=3 * DAY_S) + make_moored_rows(2, 30, gap_s=4 * DAY_S)
    herd_path = simulate_path(0, n_days=5)
    for object_id, offset_s in ((3, 2400), (4, 2580), (5, 2460)):
        path = herd_path + simulate_path(object_id, n_days=5) / 30
        rows += make_collar_rows(object_id, path, offset_s)
    tracks = make_geographic_tracks(rows)
    columns = (tracks.object_ids[tracks.track], tracks.time, tracks.x, tracks.y)
    expected = tm.find_encounters(tm.make_tracks(*columns), 80)

    result = tm.mine_folder(
        write_daily_files(tmp_path / "input", columns, "parquet"),
        tmp_path / "results",
        settings=tm.FolderSettings(distance=80),
    )

    assert expected.table["duration_s"][0] > 3 * DAY_S
    assert expected.uses_simultaneous_fixes.sum() > 10
    assert_table_equal(
        result.tables["encounters"],
        expected.table,
        ("object_a", "object_b", "start_time"),
        UNSHARDED_ENCOUNTER_COLUMNS,
    )


def test_mine_folder_equals_unsharded_results_for_noise_gaps_and_reported_errors(tmp_path):
    generator = np.random.default_rng(0)
    elapsed_s = np.tile(np.delete(np.arange(0, 3000, 2), np.s_[700:800]), 2)
    object_ids = np.repeat([1, 2], len(elapsed_s) // 2)
    error_m = np.where(elapsed_s // 200 == 3, 30.0, 4.0)
    x, y = to_lon_lat(*generator.normal([2 * elapsed_s, object_ids], error_m))
    time = to_datetimes(BASE_TIME + elapsed_s)
    columns = {"id": object_ids, "time": time, "lon": x, "lat": y, "error_m": error_m}
    (tmp_path / "input").mkdir()
    csv.write_csv(arrow.table(columns), tmp_path / "input" / "day.csv")
    tracks = tm.make_tracks(object_ids, time, x, y, error=error_m)
    settings = tm.FolderSettings(distance=25)

    tables = tm.mine_folder(
        tmp_path / "input", tmp_path / "results", settings=settings, error="error_m"
    ).tables

    assert_table_equal(tables["trips"], tm.build_trips(tracks).table, ("object_id", "start_time"))
    assert_table_equal(
        tables["encounters"],
        tm.find_encounters(tracks, 25).table,
        ("start_time",),
        UNSHARDED_ENCOUNTER_COLUMNS,
    )


def test_mine_folder_deletes_work_directory_when_finished(finished_run):
    assert not (finished_run.result.results_directory / ".work").exists()


def test_mine_folder_equals_unsharded_results_when_dask_workers_are_killed(tmp_path):
    pytest.importorskip("distributed")
    columns = make_edge_case_columns()
    input_directory = write_daily_files(tmp_path / "input", columns, "parquet")
    pending_kill_fractions = [0.4, 0.75]

    with start_dask_client() as client:
        worker_pids = list(client.run(os.getpid).values())

        def kill_worker_when_due(fraction):
            if pending_kill_fractions and fraction > pending_kill_fractions[0]:
                os.kill(worker_pids.pop(), signal.SIGKILL)
                pending_kill_fractions.pop(0)

        result = tm.mine_folder(
            input_directory, tmp_path / "results", client, progress=kill_worker_when_due
        )

    assert pending_kill_fractions == []
    assert_equals_unsharded_results(result, columns, tm.FolderSettings())


def write_week_of_csv_files(directory):
    tracks = tm.simulate("fleet", 4).tracks
    return write_daily_files(directory, (tracks.track, tracks.time, tracks.x, tracks.y), "csv")


def record_step_calls(monkeypatch, module, name):
    """Patch the step function `name`, and return a list of the index of each completed call."""
    indices = []
    step_function = getattr(module, name)

    def run_and_record(job, index):
        step_function(job, index)
        indices.append(index)

    run_and_record.__name__ = name
    monkeypatch.setattr(module, name, run_and_record)
    return indices


@pytest.fixture(scope="module")
def resumed_run(tmp_path_factory):
    """Return a run that was interrupted after two days, resumed, and then called once more."""
    directory = tmp_path_factory.mktemp("resumed")
    input_directory = write_week_of_csv_files(directory / "input")
    with pytest.MonkeyPatch.context() as monkeypatch:
        file_indices = record_step_calls(monkeypatch, sharding, "read_input_file")
        day_indices = record_step_calls(monkeypatch, encounters, "find_daily_encounters")

        def interrupt_after_two_days(_fraction):
            if len(day_indices) == 2:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            tm.mine_folder(
                input_directory, directory / "results", progress=interrupt_after_two_days
            )
        result = tm.mine_folder(input_directory, directory / "results")
        repeated_result = tm.mine_folder(input_directory, directory / "results")
    return SimpleNamespace(
        directory=directory,
        result=result,
        repeated_result=repeated_result,
        file_indices=file_indices,
        day_indices=day_indices,
    )


def test_mine_folder_runs_each_step_once_when_resumed(resumed_run):
    file_count = len(list((resumed_run.directory / "input").iterdir()))

    assert resumed_run.file_indices == list(range(file_count))
    assert resumed_run.day_indices == list(range(7))


def test_mine_folder_returns_same_result_when_called_again(resumed_run):
    assert resumed_run.repeated_result == resumed_run.result


def test_mine_folder_keeps_previous_tables_when_file_is_unreadable(resumed_run, tmp_path):
    directory = shutil.copytree(resumed_run.directory, tmp_path / "copy")
    (directory / "input" / "0.csv").write_text("id,time\na,2024-03-20\n")
    message = r"0\.csv cannot be read.*No column was detected for `x`. Set it to one of: id, time"

    with pytest.raises(tm.TrackMinerError, match=message):
        tm.mine_folder(directory / "input", directory / "results")

    assert len(parquet.read_table(directory / "results" / "daily")) > 7


def test_mine_folder_recomputes_results_when_unreadable_file_is_removed(resumed_run, tmp_path):
    directory = shutil.copytree(resumed_run.directory, tmp_path / "copy")
    (directory / "input" / "0.csv").write_text("id,time\na,2024-03-20\n")
    with pytest.raises(tm.TrackMinerError, match=r"0\.csv cannot be read"):
        tm.mine_folder(directory / "input", directory / "results")
    (directory / "input" / "0.csv").unlink()

    result = tm.mine_folder(directory / "input", directory / "results")

    assert result.n_fixes < resumed_run.result.n_fixes


@pytest.fixture
def input_directory(tmp_path):
    return write_week_of_csv_files(tmp_path / "input")


def test_mine_folder_lists_row_without_id_with_its_file_and_index(input_directory, tmp_path):
    (input_directory / "late.csv").write_text(
        "id,time,lon,lat\n9,soon,1,1\n ,2024-01-09 10:00,2,3\n"
    )

    result = tm.mine_folder(input_directory, tmp_path / "results")

    rejected = parquet.read_table(
        result.tables["rejected"], columns=["file", "row", "object_id", "reason"]
    )
    assert sorted(tuple(row.values()) for row in rejected.to_pylist()) == [
        ("late.csv", 0, 9, "no readable time"),
        ("late.csv", 1, None, "no id"),
    ]


def test_mine_folder_refuses_results_with_foreign_table_directory(input_directory, tmp_path):
    (tmp_path / "results" / "trips").mkdir(parents=True)

    with pytest.raises(tm.TrackMinerError, match="would replace"):
        tm.mine_folder(input_directory, tmp_path / "results")


def test_mine_folder_refuses_input_directory_inside_results(input_directory):
    with pytest.raises(tm.TrackMinerError, match="is inside `results`"):
        tm.mine_folder(input_directory, input_directory.parent)


def test_mine_folder_refuses_missing_input_directory(tmp_path):
    with pytest.raises(tm.TrackMinerError, match="contains no CSV or Parquet file"):
        tm.mine_folder(tmp_path / "missing", tmp_path / "results")
