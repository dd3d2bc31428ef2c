"""Next-place evaluation of a table of visits."""

import numpy as np
import pytest

from trackminer import algorithms as tm


def make_check_ins():
    """Return a cycle of visits to two places, with a repeated visit to the first."""
    place_index = np.tile([0, 0, 1], 4)
    time = 3600.0 * np.arange(len(place_index))
    points = tm.EARTH.embed(-73.97 + 0.01 * place_index, np.full(len(time), 40.78))
    # The visits to one place differ from its centroid by a rounding error.
    points[:, 0] += 1e-8 * np.arange(len(time))
    return tm.Visits.of(["a"] * len(time), place_index, time, time, points)


def test_evaluate_next_places_omits_error_rate_when_object_is_at_true_place():
    evaluation = tm.evaluate_next_places(make_check_ins())

    # The last place is as far from the true place as the object is.
    error_rates = evaluation.results_by_method["stay-put"].error_rates[:, 0]
    np.testing.assert_allclose(error_rates, [1, 1, np.nan, 1], rtol=1e-6)


@pytest.mark.parametrize("seen_fraction", [-0.5, 50])
def test_evaluate_next_places_rejects_other_shares_outside_unit_interval(seen_fraction):
    with pytest.raises(tm.TrackMinerError, match="other_shares"):
        tm.evaluate_next_places(make_check_ins(), other_shares=(seen_fraction,))
