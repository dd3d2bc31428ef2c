"""Tests of the number of batches of a backtest."""

import numpy as np
import pytest

from support.tracks import make_planar_tracks
from trackminer.algorithms.modeling.backtest import Backtest


@pytest.mark.parametrize(
    ("case_count", "expected_count"), [(8, 8), (100, 20), (500, 50), (5000, 100)]
)
def test_iter_batches_yields_every_case_in_batch_count_that_follows_case_count(
    case_count, expected_count
):
    backtest = Backtest(make_planar_tracks([(1, 0, 0, 0), (1, 10, 0, 0)]), 5, models=[])

    batches = backtest.iter_batches(
        np.arange(case_count) + 5.0, np.zeros(case_count, int), min_batch_size=10
    )

    case_indices = [case_index for case_index, _ in batches]
    assert len(case_indices) == pytest.approx(expected_count, abs=1)
    assert np.concatenate(case_indices).tolist() == list(range(case_count))
