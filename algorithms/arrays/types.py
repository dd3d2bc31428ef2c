"""Type aliases that say what an array holds."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating[Any]]
"""Floating-point values."""
type IndexArray = NDArray[np.integer[Any]]
"""Integers: indices, offsets, counts or codes."""
type BoolArray = NDArray[np.bool_]
"""A mask."""
type PointArray = NDArray[np.floating[Any]]
"""Cartesian points or vectors in meters, of shape (..., 3); see `geometry.geodesy`."""
type LabelArray = NDArray[Any]
"""Ids or names as the user gave them: integers, text or Python objects."""
type AnyArray = NDArray[Any]
"""Values of any dtype, in code that does not depend on it."""
