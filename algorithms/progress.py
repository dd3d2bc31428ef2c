"""Progress reporting and cancellation, through one callback type."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

ProgressCallback = Callable[[float], None]
"""Called often with the completed fraction of the work, 0 to 1. It cancels the work by raising."""

_MAX_UNCHECKED_SIZE = 500_000
"""An operation on up to this many elements is too quick to need a cancellation check."""
_cancel_callback: ContextVar[ProgressCallback | None] = ContextVar("cancel_callback", default=None)


def discard_progress(fraction: float) -> None:
    """Ignore `fraction`, but check for cancellation if `use_cancel_callback` is active."""
    if cancel_callback := _cancel_callback.get():
        cancel_callback(0)


def check_canceled(element_count: int) -> None:
    """Check for cancellation before an operation on `element_count` elements, if that is large.

    Array helpers take no callback. They call this so that a long chain of them can be canceled.
    """
    if element_count > _MAX_UNCHECKED_SIZE:
        discard_progress(0)


@contextmanager
def use_cancel_callback(callback: ProgressCallback) -> Iterator[None]:
    """Let `callback` cancel this thread's steps that take no callback, such as cached columns."""
    token = _cancel_callback.set(callback)
    try:
        yield
    finally:
        _cancel_callback.reset(token)


def create_subprogress(progress: ProgressCallback, start: float, end: float) -> ProgressCallback:
    """Return a callback that maps a step's fractions, 0 to 1, to `start` to `end` of `progress`."""
    return lambda fraction: progress(start + fraction * (end - start))


def create_thread_callbacks(
    progress: ProgressCallback,
) -> tuple[ProgressCallback, ProgressCallback]:
    """Return two callbacks for work in several threads.

    The first reports to `progress`. The second, for the other threads, only checks for cancellation:
    it ignores its argument and repeats the last fraction that the first reported.
    """
    last_fraction = 0.0

    def report_progress(fraction: float) -> None:
        nonlocal last_fraction
        last_fraction = fraction
        progress(fraction)

    return report_progress, lambda _: progress(last_fraction)


def iter_slices(
    count: int, slice_size: int, progress: ProgressCallback = discard_progress
) -> Iterator[slice]:
    """Yield slices of at most `slice_size` that cover `range(count)`, reporting progress before each."""
    for start in range(0, count, slice_size):
        progress(start / count)
        yield slice(start, min(start + slice_size, count))
