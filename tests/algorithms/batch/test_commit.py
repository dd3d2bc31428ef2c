"""`mine_folder` replaces only its own files, excludes other runs, and survives a kill."""

import itertools
import os
import re
import shutil
import time

import pytest

from support.fix_files import make_csv_lines, write_csv
from trackminer import algorithms as tm
from trackminer.algorithms.batch.ownership import (
    RESULT_TABLE_NAMES,
    RUN_ARCHIVE_FORMAT,
    RUN_RECORD_FILE_NAME,
)
from trackminer.algorithms.data.archive import write_archive

parquet = pytest.importorskip("pyarrow.parquet")

TRIPS_FILE = "trips/objects-000000.parquet"


class SimulatedKill(BaseException):
    """Stands in for a killed process: the product catches no exception of this type."""


def raise_simulated_kill(_fraction):
    raise SimulatedKill


def raise_in_last_stage(fraction):
    if fraction > 0.9:
        raise SimulatedKill


def read_tree(directory):
    paths = directory.rglob("*")
    return {path.relative_to(directory): path.is_file() and path.read_bytes() for path in paths}


def count_trips(results_directory):
    return len(parquet.read_table(results_directory / "trips"))


def remove_manifest(results_directory):
    """Give the directory the columns and the record that releases without a manifest wrote."""
    import pyarrow.parquet

    for path in results_directory.glob("*/*.parquet"):
        table = pyarrow.parquet.read_table(path)
        newer_columns = {"observed_fraction", "width_m", "gap_distance_m", "incident_id"}
        newer_columns &= set(table.column_names)
        pyarrow.parquet.write_table(table.drop_columns(list(newer_columns)), path)
    record = {"n_fixes": 12, "distance": 50.0, "watch_start": 0.0, "run": "0" * 16}
    write_archive(results_directory / RUN_RECORD_FILE_NAME, RUN_ARCHIVE_FORMAT, record, {})


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("template")
    tm.mine_folder(
        write_csv(directory / "input" / "0.csv", make_csv_lines()), directory / "results"
    )
    return directory


@pytest.fixture
def results_directory(template_directory, tmp_path):
    """Return a directory with the tables of an earlier run, which have one trip."""
    return shutil.copytree(template_directory / "results", tmp_path / "results")


@pytest.fixture
def input_directory(tmp_path):
    """Return a directory whose file has two trips."""
    return write_csv(tmp_path / "input" / "0.csv", make_csv_lines("a") + make_csv_lines("b"))


def assert_refused(input_directory, results_directory, path):
    """Assert that `mine_folder` raises an error that names `path` before any work, and changes no file."""
    tree = read_tree(results_directory)
    with pytest.raises(tm.TrackMinerError, match=f"would replace {re.escape(str(path))}"):
        tm.mine_folder(input_directory, results_directory, progress=raise_simulated_kill)
    assert read_tree(results_directory) == tree


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize(
    "name",
    [
        ".work",
        ".work/notes.txt",
        ".work/0123456789abcdef/notes.npz",
        ".work/0123456789abcdef/trips/notes.parquet",
        "trips/notes.txt",
        "trips/.notes",
        "daily/2020-01-01.parquet",
        TRIPS_FILE,
    ],
)
def test_mine_folder_refuses_foreign_file(input_directory, results_directory, name, has_manifest):
    if not has_manifest:
        remove_manifest(results_directory)
    write_csv(results_directory / name, ["the user's data"])

    assert_refused(input_directory, results_directory, results_directory / name)


def test_mine_folder_refuses_tables_beside_empty_work_directory(input_directory, tmp_path):
    (tmp_path / "other" / ".work").mkdir(parents=True)
    write_csv(tmp_path / "other" / "trips" / "notes.txt", [])

    assert_refused(input_directory, tmp_path / "other", tmp_path / "other" / "trips")


@pytest.mark.parametrize("name", ["trips", ".work"])
def test_mine_folder_refuses_linked_directory(input_directory, results_directory, tmp_path, name):
    (results_directory / name).mkdir(exist_ok=True)
    (results_directory / name).symlink_to((results_directory / name).rename(tmp_path / "moved"))

    assert_refused(input_directory, results_directory, results_directory / name)


def test_mine_folder_keeps_file_added_during_run(input_directory, results_directory):
    path = results_directory / "trips" / "notes.txt"
    with pytest.raises(tm.TrackMinerError, match=r"notes\.txt"):
        tm.mine_folder(input_directory, results_directory, progress=lambda _: path.touch())
    path.rename(results_directory / "notes.txt")

    tm.mine_folder(input_directory, results_directory, progress=raise_simulated_kill)

    assert count_trips(results_directory) == 2
    assert {path.name for path in results_directory.iterdir()} == {
        *RESULT_TABLE_NAMES,
        RUN_RECORD_FILE_NAME,
        "notes.txt",
    }


def test_mine_folder_returns_finished_results_beside_foreign_file(input_directory, tmp_path):
    result = tm.mine_folder(input_directory, tmp_path / "new")
    (style_path := result.tables["trips"] / "style.qml").touch()

    assert tm.mine_folder(input_directory, tmp_path / "new") == result
    assert style_path.exists()


def test_mine_folder_restores_deleted_table_file(input_directory, results_directory):
    tm.mine_folder(input_directory, results_directory)
    (results_directory / TRIPS_FILE).unlink()

    tm.mine_folder(input_directory, results_directory)

    assert count_trips(results_directory) == 2


def test_mine_folder_replaces_results_without_manifest(input_directory, results_directory):
    remove_manifest(results_directory)

    tm.mine_folder(input_directory, results_directory)

    assert count_trips(results_directory) == 2


@pytest.mark.parametrize("change", ["modified later", "other columns", "other writer"])
def test_mine_folder_refuses_edited_table_without_manifest(
    input_directory, results_directory, change
):
    remove_manifest(results_directory)
    table = parquet.read_table(path := results_directory / TRIPS_FILE)
    if change == "modified later":
        os.utime(path, (time.time() + 3600,) * 2)
    elif change == "other columns":
        parquet.write_table(table.append_column("note", [["checked"]]), path)
    else:
        parquet.write_table(table.replace_schema_metadata({"pandas": "{}"}), path)

    assert_refused(input_directory, results_directory, path)


def test_mine_folder_deletes_work_of_interrupted_run(input_directory, results_directory):
    settings = tm.FolderSettings(distance=9)
    with pytest.raises(SimulatedKill):
        tm.mine_folder(
            input_directory, results_directory, None, settings, progress=raise_in_last_stage
        )
    assert count_trips(results_directory) == 1

    tm.mine_folder(input_directory, results_directory)

    assert count_trips(results_directory) == 2
    assert not (results_directory / ".work").exists()


def test_mine_folder_refuses_second_run_while_first_is_working(input_directory, results_directory):
    refusals = []

    def start_second_run(_fraction):
        with pytest.raises(tm.TrackMinerError, match="Another run") as refusal:
            tm.mine_folder(input_directory, results_directory, None, tm.FolderSettings(distance=9))
        refusals.append(refusal)

    result = tm.mine_folder(input_directory, results_directory, progress=start_second_run)

    assert refusals
    assert result.distance != 9
    assert count_trips(results_directory) == 2


def test_mine_folder_recovers_from_kill_at_every_step_of_swap(
    input_directory, results_directory, tmp_path, monkeypatch
):
    remove_manifest(results_directory)
    with pytest.raises(SimulatedKill):
        tm.mine_folder(input_directory, results_directory, progress=raise_in_last_stage)
    expected = shutil.copytree(results_directory, tmp_path / "expected")
    result = tm.mine_folder(input_directory, expected)
    old_tables, new_tables = (
        [read_tree(directory / name) for name in RESULT_TABLE_NAMES]
        for directory in (results_directory, expected)
    )

    def make_failing_function(function, counter, limit):
        def call_function(*arguments, **options):
            if next(counter) >= limit:
                raise SimulatedKill
            return function(*arguments, **options)

        return call_function

    for limit in itertools.count():
        directory = shutil.copytree(results_directory, tmp_path / str(limit))
        with monkeypatch.context() as patch:
            counter = itertools.count()
            for name in ("rename", "replace", "rmdir"):
                patch.setattr(os, name, make_failing_function(getattr(os, name), counter, limit))
            try:
                tm.mine_folder(input_directory, directory)
                break
            except SimulatedKill:
                pass
        if limit % 2:  # A run with other settings recovers too, even if it then fails.
            settings = tm.FolderSettings(distance=9)
            with pytest.raises(SimulatedKill):
                tm.mine_folder(
                    input_directory, directory, None, settings, progress=raise_simulated_kill
                )
            assert [read_tree(directory / name) for name in RESULT_TABLE_NAMES] in (
                old_tables,
                new_tables,
            )
        else:
            assert tm.mine_folder(input_directory, directory).n_fixes == result.n_fixes
            assert read_tree(directory).keys() == read_tree(expected).keys()
            assert [read_tree(directory / name) for name in RESULT_TABLE_NAMES] == new_tables
    assert limit > 2 * len(RESULT_TABLE_NAMES)


def test_mine_folder_names_results_path_that_is_a_file(input_directory, tmp_path):
    (tmp_path / "results.txt").touch()

    with pytest.raises(tm.TrackMinerError, match=r"results\.txt could not be written"):
        tm.mine_folder(input_directory, tmp_path / "results.txt")
