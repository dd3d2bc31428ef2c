"""Algorithms on undirected graphs that are represented as edge lists."""

from __future__ import annotations

import numpy as np

from .types import IndexArray


def label_connected_components(
    source_index: IndexArray, target_index: IndexArray, n_nodes: int
) -> IndexArray:
    """Return the index of the connected component of each of `n_nodes` nodes.

    Edge `i` joins the nodes `source_index[i]` and `target_index[i]`.

    >>> label_connected_components(np.array([0, 3]), np.array([2, 2]), 4).tolist()
    [0, 1, 0, 0]
    """
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    # The extra node keeps the matrix from being empty.
    adjacency = coo_matrix(
        (np.ones(len(source_index), dtype=bool), (source_index, target_index)),
        shape=(n_nodes + 1, n_nodes + 1),
    )
    _, component_index = connected_components(adjacency, directed=False)
    return component_index[:n_nodes].astype(np.int64)
