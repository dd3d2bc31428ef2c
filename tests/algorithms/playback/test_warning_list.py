"""The identity, the update in place, the expiry and the log of warnings."""

import numpy as np
import pytest

from trackminer.algorithms.playback import warning_list
from trackminer.algorithms.playback.warning_list import (
    Detection,
    WarningKey,
    WarningKind,
    WarningList,
    WarningLog,
)

HORIZON_S = 600
PAIR_KEY = WarningKey(WarningKind.ENCOUNTER, ("a", "b"))
ARRIVAL_KEY = WarningKey(WarningKind.ARRIVAL, ("a",), "pier")


def make_detection(probability, key=PAIR_KEY):
    return Detection(key, 1000, probability, np.zeros(3))


def make_alert(start_time, end_time):
    details = {"object_id": "a", "reason": "jump", "score": 3, "explanation": ""}
    details |= {"explanation_knots": "", "start_time": start_time, "end_time": end_time}
    key = WarningKey(WarningKind.ALERT, ("a",), "jump")
    return Detection(key, start_time, np.nan, np.zeros(3), details)


def build_lists(detections_by_time):
    lists = [WarningList()]
    for time, detections in detections_by_time.items():
        lists.append(lists[-1].apply_detections(time, detections, 0.5, HORIZON_S))
    return lists[1:]


def build_log(detections_by_time):
    log = WarningLog()
    for current_list in build_lists(detections_by_time):
        log.append_list(current_list, HORIZON_S)
    return log


def test_apply_detections_updates_warning_in_place_and_lists_new_one_first():
    *_, result = build_lists(
        {0: [make_detection(0.6)], 60: [make_detection(0.9), make_detection(0.7, ARRIVAL_KEY)]}
    )

    assert list(result.warnings) == [ARRIVAL_KEY, PAIR_KEY]
    assert result.warnings[PAIR_KEY].raised_time == 0
    assert result.warnings[PAIR_KEY].detection.probability == 0.9


def test_apply_detections_raises_at_threshold_and_ends_below_half_of_it():
    probabilities = [0.49, 0.5, 0.25, 0.24]

    lists = build_lists({time: [make_detection(p)] for time, p in enumerate(probabilities)})

    assert [len(result.active_detections) for result in lists] == [0, 1, 1, 0]


@pytest.mark.parametrize(("return_time", "expected_raised_time"), [(360, 0), (361, 361)])
def test_apply_detections_resumes_ended_warning_only_until_it_expires(
    return_time, expected_raised_time
):
    *_, result = build_lists({0: [make_detection(1)], 60: [], return_time: [make_detection(1)]})

    assert result.warnings[PAIR_KEY].raised_time == expected_raised_time


def test_apply_detections_removes_ended_warning_after_half_a_horizon():
    lists = build_lists({0: [make_detection(1)], 60: [], 360: [], 361: []})

    assert [len(result.warnings) for result in lists] == [1, 1, 1, 0]


def test_find_list_returns_list_that_was_current_at_time():
    log = build_log({0: [make_detection(0.6)], 60: [make_detection(0.9)]})

    assert log.find_list(-1) is None
    assert [log.find_list(time).time for time in (0, 59, 60, 999)] == [0, 0, 60, 60]


def test_append_list_thins_repeated_lists_but_keeps_brief_warning():
    log = build_log({time: [make_detection(1)] if time == 70 else [] for time in range(100)})

    assert sorted({log.find_list(time).time for time in range(100)}) == [0, 30, 60, 70, 71, 99]


def test_append_list_drops_earliest_lists_above_limit(monkeypatch):
    monkeypatch.setattr(warning_list, "_MAX_LOGGED_WARNING_COUNT", 6)

    log = build_log({60 * minute: [make_detection(1)] for minute in range(10)})

    assert log.find_list(419) is None
    assert log.find_list(420).time == 420


def test_log_alerts_has_one_row_for_each_incident_when_start_time_shifts():
    log = build_log(
        {100: [make_alert(10, 100)], 200: [make_alert(20, 200)], 5000: [make_alert(4900, 5000)]}
    )

    assert log.alerts.table["start_time"].astype("M8[s]").astype(int).tolist() == [20, 4900]
