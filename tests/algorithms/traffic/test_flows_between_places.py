"""Flows between the places of consecutive visits."""

import numpy as np
import pytest

from trackminer.algorithms.data.visits import Visits
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S
from trackminer.algorithms.traffic.flows import place_flows


@pytest.fixture(scope="module")
def visits_with_long_gap():
    """Return eight hourly visits that alternate between "a" and "b", and one to "c" 108 days later."""
    start_time = np.append(HOUR_S * np.arange(8.0), 108 * DAY_S)
    return Visits.of([1] * 9, list("ababababc"), start_time, start_time + 600)


def test_place_flows_counts_transitions_and_skips_consecutive_visits_to_same_place():
    start_time = 10.0 * np.arange(7)
    visits = Visits.of(
        np.array([1] * 5 + [2] * 2), np.array(list("abbacab")), start_time, start_time + 4
    )

    flows = place_flows(visits)

    assert flows.origin_index.tolist() == [0, 0, 1]
    assert flows.destination_index.tolist() == [1, 2, 0]
    assert flows.count.tolist() == [2, 1, 1]
    assert flows.n_objects.tolist() == [2, 1, 1]
    assert flows.probability == pytest.approx([2 / 3, 1 / 3, 1])
    assert set(flows.travel_s) == {6}


def test_place_flows_omits_transition_when_it_spans_long_gap(visits_with_long_gap):
    flows = place_flows(visits_with_long_gap)

    assert flows.table["to_place"].tolist() == ["b", "a"]


def test_place_flows_includes_transition_when_max_gap_exceeds_gap(visits_with_long_gap):
    flows = place_flows(visits_with_long_gap, max_gap=200 * DAY_S)

    assert flows.count.tolist() == [4, 3, 1]


def test_place_flows_omits_flows_below_min_count(visits_with_long_gap):
    flows = place_flows(visits_with_long_gap, min_count=4)

    assert flows.probability.tolist() == [1]
