"""The base class of dataclasses that are tables, with one array for each column.

`check_canceled(n)` lets the user cancel the job before an operation on `n` rows, if `n` is large.
"""

from __future__ import annotations

from dataclasses import fields
from typing import Any, Self

import numpy as np

from ..progress import check_canceled
from .types import AnyArray, BoolArray, IndexArray


class ColumnarData:
    """Base class of dataclasses whose fields are all arrays with the same number of rows."""

    def _get_column_arrays(self) -> list[AnyArray]:
        """Return the value of each field, in the order of declaration."""
        instance: Any = self
        return [getattr(self, field.name) for field in fields(instance)]

    def __len__(self) -> int:
        return len(self._get_column_arrays()[0])

    def select_rows(self, selection: IndexArray | BoolArray | slice) -> Self:
        """Return an instance with the rows in `selection`: indices, a mask or a slice."""
        columns = self._get_column_arrays()
        check_canceled(len(columns[0]))
        return type(self)(*(column[selection] for column in columns))

    def concatenate_rows(self, *others: Self) -> Self:
        """Return an instance with the rows of this one, followed by those of `others`."""
        columns_by_table = (table._get_column_arrays() for table in (self, *others))
        return type(self)(*map(np.concatenate, zip(*columns_by_table, strict=True)))
