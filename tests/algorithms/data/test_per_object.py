"""A per-object value is not a `float`, but scripts can use it as its median."""

import copy
import math
import operator
import pickle

import numpy as np
import pytest

from support.results import make_fleet
from trackminer import algorithms as tm
from trackminer.algorithms.data.per_object import ObjectSetting, PerObjectValue

MEDIAN_RADIUS_M = 200.5


def make_radius():
    values = np.array([10, MEDIAN_RADIUS_M, 300, 250])
    return PerObjectValue.from_values(ObjectSetting.STAY_RADIUS, np.arange(4), values)


def test_object_setting_values_equal_stored_names():
    assert set(ObjectSetting) == {
        "median_step",
        *("interval", "slow_interval", "noise", "max_gap"),
        *("stay_duration", "max_silence", "stay_radius", "max_speed"),
    }


def test_derived_setting_has_a_range_and_is_not_a_float():
    radius = tm.detect_stays(make_fleet()).rule.radius

    assert not isinstance(radius, float)
    assert radius.range[0] <= radius <= radius.range[1]


@pytest.mark.parametrize(
    "function",
    [
        *(float, int, bool, str, repr, hash, abs, round, operator.neg, operator.pos),
        *(math.floor, math.ceil, math.trunc, math.sqrt, math.isfinite),
        *("{:,.2f} m".format, "%.1f".__mod__, "%d".__mod__, "{}".format),
        lambda value: round(value, -1),
        lambda value: value.is_integer(),
        lambda value: sum([value, value]),
        lambda value: sorted([300, value, 1]),
        lambda value: value == pytest.approx(MEDIAN_RADIUS_M),
        *(np.sqrt, np.round, np.isfinite, np.isscalar, np.float64, np.asarray, np.ndim),
        lambda value: np.array([value, 1]),
        lambda value: np.mean([value, value]),
        lambda value: np.full(2, value),
        lambda value: np.arange(0, value, 50),
        lambda value: np.linspace(0, value, 3),
        lambda value: np.clip([1, 999], 0, value),
        lambda value: np.where([True, False], value, 0),
    ],
)
def test_function_returns_its_result_for_the_median(function):
    expected = np.asarray(function(MEDIAN_RADIUS_M))

    actual = np.asarray(function(make_radius()))

    assert actual.tolist() == expected.tolist()
    assert actual.dtype == expected.dtype


@pytest.mark.parametrize("operand", [3, 2.5, np.float64(2), np.int64(2), np.arange(1, 4)], ids=repr)
@pytest.mark.parametrize(
    "operation",
    [
        *(operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv),
        *(operator.mod, operator.pow, divmod),
        *(operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge),
    ],
)
def test_operator_uses_the_median_on_either_side(operation, operand):
    np.testing.assert_equal(operation(make_radius(), operand), operation(MEDIAN_RADIUS_M, operand))
    np.testing.assert_equal(operation(operand, make_radius()), operation(operand, MEDIAN_RADIUS_M))


def test_operator_uses_the_medians_of_two_per_object_values():
    assert make_radius() / make_radius() == 1
    assert make_radius() == make_radius()


def test_pandas_column_operations_use_the_median():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"distance_m": [100.0, 401.0]})

    assert (frame["distance_m"] > make_radius()).tolist() == [False, True]
    assert (frame["distance_m"] / make_radius()).tolist() == [100 / MEDIAN_RADIUS_M, 2]
    assert (make_radius() - frame["distance_m"]).tolist() == [100.5, -MEDIAN_RADIUS_M]
    assert frame.assign(radius_m=make_radius())["radius_m"].tolist() == [
        MEDIAN_RADIUS_M,
        MEDIAN_RADIUS_M,
    ]


@pytest.mark.parametrize(
    "copy_value", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_copy_keeps_the_median_and_the_range(copy_value):
    radius = copy_value(make_radius())

    assert (float(radius), radius.range) == (MEDIAN_RADIUS_M, (10, 300))


def test_detect_stays_keeps_per_object_values_when_given_a_derived_rule():
    tracks = tm.simulate("stays", 8).tracks
    expected = tm.detect_stays(tracks)

    actual = tm.detect_stays(tracks, tm.StayRule(expected.rule.radius, expected.rule.duration))

    assert actual.rule.radius.range == expected.rule.radius.range
    assert actual.table["start_time"].tolist() == expected.table["start_time"].tolist()


@pytest.mark.parametrize(
    "compute_result",
    [
        lambda tracks, value: tm.find_encounters(tracks, value, min_duration=value),
        lambda tracks, value: tm.detect_stays(tracks, place_size=value),
        lambda tracks, value: tm.resample_tracks(tracks, interval=value),
        lambda tracks, value: tm.split_trips(tracks, tm.TripRule(min_length=value)),
        lambda tracks, value: tm.RouteModel("straight", horizon=value).fit(tracks).predict(tracks),
    ],
)
def test_single_valued_setting_uses_the_median(compute_result):
    tracks = make_fleet()
    expected = compute_result(tracks, MEDIAN_RADIUS_M).table

    actual = compute_result(tracks, make_radius()).table

    assert len(expected)
    for name, column in expected.columns.items():
        np.testing.assert_equal(actual[name].tolist(), column.tolist())


def test_save_writes_the_median_of_a_per_object_value_in_notes(tmp_path):
    model = tm.RouteModel("straight").fit(make_fleet())
    model.notes["radius_m"] = make_radius()

    model.save(tmp_path / "model.tmm")

    assert tm.load(tmp_path / "model.tmm").notes == {"radius_m": MEDIAN_RADIUS_M}
