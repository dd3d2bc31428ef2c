"""Which files `find_input_files` returns when the directory contains symbolic links."""

import pytest

from support.fix_files import write_csv
from trackminer import algorithms as tm
from trackminer.algorithms.batch.discovery import find_input_files


@pytest.fixture
def input_directory(tmp_path):
    (tmp_path / "input").mkdir()
    return tmp_path / "input"


def list_input_files(input_directory):
    paths = find_input_files(input_directory, input_directory.parent / "results")
    return [path.relative_to(input_directory).as_posix() for path in paths]


def test_find_input_files_follows_links_once_and_never_upwards(input_directory, tmp_path):
    for path in ("input/real/day.csv", "archive/day.csv", "unrelated.csv"):
        write_csv(tmp_path / path, [])
    for link, target in {
        "input/alias": "input/real",
        "input/alias.csv": "input/real/day.csv",
        "input/linked": "archive",
        "input/real/root": "input",
        "input/parent": ".",
        "input/self": "input/self",
        "archive/back": "input",
    }.items():
        (tmp_path / link).symlink_to(tmp_path / target)

    assert list_input_files(input_directory) == ["linked/day.csv", "real/day.csv"]


def test_find_input_files_names_broken_link(input_directory):
    (input_directory / "day.csv").symlink_to("missing.csv")

    with pytest.raises(tm.TrackMinerError, match=r"day\.csv cannot be opened"):
        list_input_files(input_directory)
