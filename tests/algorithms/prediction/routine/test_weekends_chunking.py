"""Processing the observations in chunks does not change the weekday contrasts."""

import pytest

from trackminer import algorithms as tm
from trackminer.algorithms.prediction.routine import weekends


def test_compute_weekday_contrasts_is_unchanged_when_chunks_are_small(monkeypatch):
    result = tm.learn_routine(tm.simulate("fleet", 6).tracks)
    observations = result.observations
    slots = result.routine.settings.slots
    expected = weekends.compute_weekday_contrasts(observations, slots)
    monkeypatch.setattr(weekends, "_OBSERVATIONS_PER_CHUNK", len(observations) // 10)

    actual = weekends.compute_weekday_contrasts(observations, slots)

    assert actual == pytest.approx(expected)
    assert expected.min() > 0
