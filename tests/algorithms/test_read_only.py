"""Editing a result's arrays cannot change its input, its model or another result."""

import numpy as np
import pytest

from support.results import CALL_NAMES, get_public_attributes, make_fleet, prepare_call
from trackminer import algorithms as tm


def iter_arrays(value, path, visited, include_private):
    """Yield the attribute path and the array, for each array that is reachable from `value`.

    `visited` maps the id of each traversed object to the object, which keeps that id from being reused.
    """
    if id(value) in visited:
        return
    visited[id(value)] = value
    children = {}
    if isinstance(value, np.ndarray):
        yield path, value
    elif isinstance(value, dict):
        children = value
    elif isinstance(value, (list, tuple)):
        children = dict(enumerate(value))
    elif type(value).__module__.startswith("trackminer"):
        children = {
            name: child
            for name, child in vars(value).items()
            if include_private or not (name.startswith("_") or name == "derived_cache")
        }
    for name, child in children.items():
        yield from iter_arrays(child, f"{path}.{name}", visited, include_private)


@pytest.mark.parametrize("call_name", CALL_NAMES)
def test_public_call_shares_no_writable_array_with_inputs_or_other_results(call_name):
    function, arguments = prepare_call(call_name)
    attributes = get_public_attributes(function(*arguments))
    other_attributes = get_public_attributes(function(*arguments))
    arrays = dict(iter_arrays(attributes, call_name, {}, include_private=False))
    other_arrays = dict(iter_arrays([arguments, other_attributes], "", {}, include_private=True))

    shared_paths = [
        path
        for path, array in arrays.items()
        if any(np.may_share_memory(array, other) for other in other_arrays.values())
        and array.flags.writeable
    ]

    assert arrays
    assert shared_paths == []


@pytest.mark.parametrize("call_name", CALL_NAMES)
def test_to_frame_returns_editable_copy(call_name):
    pytest.importorskip("pandas")
    function, arguments = prepare_call(call_name)
    for table in get_public_attributes(function(*arguments)).values():
        if isinstance(table, tm.Table) and len(table) > 1:
            earlier_frame = table.to_frame()
            expected_csv = earlier_frame.to_csv()
            frame = table.to_frame()

            for column_index in range(frame.shape[1]):
                if isinstance(cell := frame.iat[0, column_index], list):
                    cell.clear()
                else:
                    frame.iat[0, column_index] = frame.iat[-1, column_index]

            assert earlier_frame.to_csv() == expected_csv
            assert table.to_frame().to_csv() == expected_csv


@pytest.fixture(scope="module")
def trip_table():
    return tm.build_trips(make_fleet()).table


def test_table_raises_when_value_is_assigned(trip_table):
    with pytest.raises(ValueError, match="read-only"):
        trip_table["length_m"][0] = 0


def test_table_raises_when_value_is_masked(trip_table):
    with pytest.raises(ValueError, match="read-only"):
        trip_table["to_place"][0] = np.ma.masked


def test_table_is_read_only_while_input_array_stays_writable():
    column = np.zeros(3)

    table = tm.Table({"value": column})

    assert not table["value"].flags.writeable
    assert column.flags.writeable
