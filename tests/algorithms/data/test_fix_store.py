"""The stored form of a `FixStore`."""

from support.results import make_fleet
from trackminer.algorithms.data.fix_store import FixStore


def test_to_arrays_returns_stored_keys():
    arrays = FixStore(make_fleet()).to_arrays()

    assert set(arrays) == {"time", "x", "y", "offsets", "object_ids"}
