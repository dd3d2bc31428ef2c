"""The core's public interface of release 0.2 keeps working. Never edit the files in `released/`."""

import dataclasses
import doctest
import json
import operator
import runpy
from pathlib import Path

import numpy as np
import pytest

from support.signatures import describe_parameters
from support.tracks import REPOSITORY_ROOT
from trackminer import algorithms as tm

RELEASE_DIRECTORY = REPOSITORY_ROOT / "tests" / "released" / "0.2"
RELEASED_INTERFACE = json.loads((RELEASE_DIRECTORY / "core.json").read_text(encoding="utf-8"))
"""The public names, signatures and settings fields of release 0.2."""
EXAMPLE_SECTIONS = (RELEASE_DIRECTORY / "docstrings.txt").read_text(encoding="utf-8").split("## ")
EXAMPLES_BY_NAME = dict(section.split("\n", 1) for section in EXAMPLE_SECTIONS[1:])
"""The doctest examples of release 0.2, by public name."""
CHANGED_DEFAULTS = {
    ("Continuity", "max_gap"): "None",
    ("Continuity", "max_speed"): "None",
    ("RangeSettings", "method"): "'autocorrelated kernel'",
    ("TripRule", "max_gap"): "None",
    **{("make_tracks", name): "None" for name in ("ids", "time", "x", "y")},  # were required
}
"""Deliberate changes since release 0.2. Each has an upgrade step in the changelog."""


def list_positional_parameters(parameters):
    """Return the names of the positional ones among `parameters`, a list of (name, kind, default)."""
    return [name for name, kind, _ in parameters if kind.startswith("POSITIONAL")]


def parse_examples(text):
    """Return the source and the expected output of each example in `text`, without imports."""
    return [
        (example.source, example.want)
        for example in doctest.DocTestParser().get_examples(text)
        if not example.source.startswith("from ")
    ]


def list_names_with_changed_examples():
    """Return the names whose current docstring no longer has the released examples.

    The example of `split_trips` is omitted: its gap is now a transit gap, which ends no trip.
    """
    return [
        name
        for name, text in EXAMPLES_BY_NAME.items()
        if name != "split_trips"
        and (
            not hasattr(tm, name)
            or parse_examples(text) != parse_examples(getattr(tm, name).__doc__)
        )
    ]


def test_all_contains_every_released_name():
    assert len(RELEASED_INTERFACE["names"]) == 74
    assert set(RELEASED_INTERFACE["names"]) <= set(tm.__all__)


@pytest.mark.parametrize("name", RELEASED_INTERFACE["signatures"])
def test_signature_extends_released_signature_only_by_optional_parameters(name):
    expected = [
        [parameter, kind, CHANGED_DEFAULTS.get((name, parameter), default)]
        for parameter, kind, default in RELEASED_INTERFACE["signatures"][name]
    ]
    expected_names = {parameter for parameter, _, _ in expected}
    expected_positional = list_positional_parameters(expected)

    actual = describe_parameters(operator.attrgetter(name)(tm))

    assert [parameter for parameter in actual if parameter[0] in expected_names] == expected
    if name != "Arguments":  # a namespace of defaults, which is accessed by name
        assert list_positional_parameters(actual)[: len(expected_positional)] == expected_positional
    assert {parameter for parameter, _, default in actual if default is None} <= expected_names


@pytest.mark.parametrize("name", RELEASED_INTERFACE["settings_fields"])
def test_settings_class_has_released_fields_in_order(name):
    expected = RELEASED_INTERFACE["settings_fields"][name]

    actual = [field.name for field in dataclasses.fields(getattr(tm, name))]

    assert [field for field in actual if field in expected] == expected


@pytest.mark.parametrize("name", list_names_with_changed_examples())
def test_released_docstring_example_prints_released_output(name):
    if name == "mine_folder":
        pytest.importorskip("pyarrow")
    released_objects = {
        public_name: getattr(tm, public_name) for public_name in RELEASED_INTERFACE["names"]
    }
    namespace = {"np": np, "Path": Path} | released_objects
    examples = doctest.DocTestParser().get_doctest(EXAMPLES_BY_NAME[name], namespace, name, None, 0)

    failed_count, attempted_count = doctest.DocTestRunner().run(examples)

    assert attempted_count > 0
    assert failed_count == 0


def test_released_dask_script_prints_directory_of_encounters(tmp_path, monkeypatch, capsys):
    distributed = pytest.importorskip("distributed")
    parquet = pytest.importorskip("pyarrow.parquet")
    rows = [
        f"{mmsi},2024-03-01 08:{minute:02},{10 + minute / 200},{latitude}"
        for mmsi, latitude in ((1, 50), (2, 50.0003))
        for minute in range(60)
    ]
    (tmp_path / "ais" / "2024").mkdir(parents=True)
    (tmp_path / "ais" / "2024" / "day.csv").write_text("\n".join(["mmsi,time,lon,lat", *rows]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(distributed, "Client", lambda: None)  # runs in this process, for speed

    runpy.run_path(str(RELEASE_DIRECTORY / "mine_on_dask.py"), run_name="__main__")

    encounters = parquet.read_table(capsys.readouterr().out.strip())
    assert encounters.select(["object_a", "object_b"]).to_pylist() == [
        {"object_a": 1, "object_b": 2}
    ]
