"""Operations on large arrays can be canceled although they take no progress callback."""

import numpy as np
import pytest

from trackminer.algorithms.arrays.operations import factorize
from trackminer.algorithms.progress import use_cancel_callback


def raise_cancellation(fraction):
    raise KeyboardInterrupt


def test_factorize_ignores_cancellation_when_array_is_small():
    with use_cancel_callback(raise_cancellation):
        _, codes = factorize(np.array([3, 1]))

    assert codes.tolist() == [1, 0]


def test_factorize_raises_cancellation_when_array_is_large():
    with use_cancel_callback(raise_cancellation), pytest.raises(KeyboardInterrupt):
        factorize(np.arange(10**6))
