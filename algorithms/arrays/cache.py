"""Caches of values that an immutable object can compute again from its fields.

A column is the array of a `CachedColumn` property. A result is the return value of a function,
cached under the function and its arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, Self, overload

from .read_only import make_read_only
from .types import AnyArray


class Cache:
    """The cached columns and results of one object. Removing any entry changes no result.

    Keys are `CachedColumn` and function objects, never their names. A pickled or deep-copied cache
    is empty.
    """

    def __init__(self) -> None:
        self._columns: dict[CachedColumn, AnyArray] = {}
        self._results: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[type[Cache], tuple[()]]:
        return Cache, ()

    def get_column(self, column: CachedColumn) -> AnyArray | None:
        """Return the values of `column`, or None if they are not cached."""
        return self._columns.get(column)

    def set_column(self, column: CachedColumn, values: AnyArray) -> AnyArray:
        """Cache and return a read-only view of `values`, which must be what `column` computes."""
        view = make_read_only(values)
        self._columns[column] = view
        return view

    def get_or_compute[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return the result that is cached under `key`, calling `compute` if there is none."""
        if (result := self._results.get(key)) is None:
            result = compute()
            self._results[key] = result
        return result

    def share_columns(self, source: Cache, *columns: CachedColumn) -> None:
        """Reuse those of `columns` that `source` holds, or all its columns if `columns` is empty."""
        for column, values in source._columns.copy().items():
            if not columns or column in columns:
                self._columns[column] = values

    def share_results(self, source: Cache) -> None:
        """Use the result store of `source`, including the entries that either adds later."""
        self._results = source._results

    def clear_columns(self, min_row_count: int = 0) -> None:
        """Remove the columns that have at least `min_row_count` rows."""
        for column, values in self._columns.copy().items():
            if len(values) >= min_row_count:
                self._columns.pop(column, None)

    def clear(self) -> None:
        """Remove all columns and results."""
        self.clear_columns()
        self._results.clear()


class CacheOwner:
    """Base class of frozen dataclasses that have a `Cache`. `dataclasses.replace` starts a new one."""

    @cached_property
    def derived_cache(self) -> Cache:
        """The values that have been computed from the fields."""
        return Cache()


class CachedColumn(property):
    """A property whose read-only array is stored in the instance's `Cache`.

    On the class, the attribute is the key for that cache, as in `cache.get_column(Tracks.points)`.
    """

    def __init__(self, compute: Callable[[Any], AnyArray]) -> None:
        super().__init__(compute)
        self._compute = compute
        self.__doc__ = compute.__doc__

    @overload
    def __get__(self, instance: None, instance_type: type, /) -> Self: ...

    @overload
    def __get__(self, instance: CacheOwner, instance_type: type | None = None, /) -> AnyArray: ...

    def __get__(
        self, instance: CacheOwner | None, instance_type: type | None = None, /
    ) -> Self | AnyArray:
        if instance is None:
            return self
        cache = instance.derived_cache
        values = cache.get_column(self)
        return cache.set_column(self, self._compute(instance)) if values is None else values
