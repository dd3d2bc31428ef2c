"""Thread pools for work in which numpy and scipy release the global interpreter lock."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from .arrays.types import AnyArray
from .progress import ProgressCallback, discard_progress, iter_slices

_MAX_THREAD_COUNT = 4
"""The maximum size of a pool, however many cores the machine has."""
_MAX_SERIAL_QUERY_COUNT = 120
"""Up to this many k-d tree queries take less time than starting threads."""
_CHUNK_ROW_COUNT = 50_000
"""The number of rows that `fill_in_chunks` computes in one call."""
_THREAD_NAME_PREFIX = "trackminer-worker"
"""Identifies the pool's threads, so that a nested call does not start another pool."""


def map_in_threads[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    progress: ProgressCallback = discard_progress,
) -> Iterator[Result]:
    """Yield `function(item)` for each of `items`, in order, computed in a thread pool.

    Only a few items are submitted at a time, so that cancellation by `progress` is prompt.
    """
    thread_count = min(os.cpu_count() or 1, _MAX_THREAD_COUNT, len(items))
    if thread_count < 2 or threading.current_thread().name.startswith(_THREAD_NAME_PREFIX):
        for index, item in enumerate(items):
            progress(index / len(items))
            yield function(item)
        return
    with ThreadPoolExecutor(thread_count, _THREAD_NAME_PREFIX) as pool:
        # With one extra item queued, a thread that finishes need not wait for a slower one.
        queue_size = thread_count + 1
        futures: deque[Future[Result]] = deque(
            pool.submit(function, item) for item in items[:queue_size]
        )
        for index in range(len(items)):
            progress(index / len(items))
            result = futures.popleft().result()
            if index + queue_size < len(items):
                futures.append(pool.submit(function, items[index + queue_size]))
            yield result


def fill_in_chunks(output: AnyArray, compute_chunk: Callable[[slice], AnyArray]) -> AnyArray:
    """Set `output[chunk] = compute_chunk(chunk)` for consecutive row slices, and return `output`.

    The chunks run in threads, and keep temporary arrays small enough for the CPU cache.
    """

    def fill_chunk(chunk: slice) -> None:
        output[chunk] = compute_chunk(chunk)

    chunks = list(iter_slices(len(output), _CHUNK_ROW_COUNT))
    # The first chunk runs alone, so that cached columns are not computed in several threads at once.
    list(map(fill_chunk, chunks[:1]))
    list(map_in_threads(fill_chunk, chunks[1:]))
    return output


def prefetch_items[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Yield `items`, producing each in a background thread while the previous one is consumed.

    No item may be None, which marks the end of the iterator.
    """
    with ThreadPoolExecutor(1) as pool:
        next_item = pool.submit(next, items, None)
        while (item := next_item.result()) is not None:
            next_item = pool.submit(next, items, None)
            yield item


def choose_worker_count(n_queries: int) -> int:
    """Return the `workers` argument for `n_queries` scipy k-d tree queries: 1, or -1 for all cores."""
    return -1 if n_queries > _MAX_SERIAL_QUERY_COUNT else 1
