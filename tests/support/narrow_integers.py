"""Emulation of numpy 1.x on Windows, where the default integer dtype has 32 bits."""

import sys
from functools import wraps

import numpy as np

_PATCHED_FUNCTION_NAMES = ("arange", "array", "asarray", "cumsum", "full", "ones", "where", "zeros")
"""The numpy functions whose result can have the default integer dtype."""


def _has_default_integer_dtype(function_name, args, kwargs):
    """Return whether neither the dtype nor the values of a numpy call require 64-bit integers."""
    has_positional_int64 = any(argument is np.int64 for argument in args)
    dtype = kwargs.get("dtype", np.int64 if has_positional_int64 else None)
    if dtype is not None:
        return dtype is int
    values = {"full": args[1:2], "where": args[1:]}.get(function_name, args)
    return bool(values) and not any(map(_needs_64_bits, values))


def _needs_64_bits(value):
    """Return whether `value`, or any item in it, has a 64-bit dtype or overflows 32 bits."""
    if isinstance(value, (list, tuple)):
        return any(map(_needs_64_bits, value))
    if isinstance(value, (np.ndarray, np.generic)):
        return value.dtype.itemsize > 4
    return isinstance(value, int) and abs(value) >= 2**31


def _wrap_with_int32_default(function_name, function):
    """Return a version of the numpy `function` whose default integer is int32 within TrackMiner."""

    @wraps(function)
    def call_with_int32_default(*args, **kwargs):
        result = function(*args, **kwargs)
        is_called_by_trackminer = sys._getframe(1).f_globals["__name__"].startswith("trackminer")
        is_int64 = isinstance(result, np.ndarray) and result.dtype == np.int64
        if (
            is_called_by_trackminer
            and is_int64
            and _has_default_integer_dtype(function_name, args, kwargs)
        ):
            return result.astype(np.int32)
        return result

    return call_with_int32_default


def patch_default_integer_to_int32(monkeypatch):
    """Make numpy's default integer int32 for calls from TrackMiner, until `monkeypatch` is undone."""
    for name in _PATCHED_FUNCTION_NAMES:
        monkeypatch.setattr(np, name, _wrap_with_int32_default(name, getattr(np, name)))
