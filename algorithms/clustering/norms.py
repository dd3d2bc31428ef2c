"""`Norms`, the reference data for scoring new trips, and the status codes of clustered trips.

A `Comparison` holds the settings of the distance between two trips. A `TripRule` holds the
thresholds at which gaps and stays split a track into trips. `NO_CLUSTER` (-1) is the cluster index
of an abnormal trip.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from ..display.summary import Summarized
from ..segmentation.trips import TripRule
from ..similarity.settings import Comparison
from .density_peaks import NO_CLUSTER

CLUSTER_STATUSES = ("center", "member", "suspicious", "abnormal")
"""The values of the column `status`, indexed by the codes below."""
STATUS_CENTER = 0
"""The trip represents its cluster."""
STATUS_MEMBER = 1
"""The trip is in a cluster, and none of its nearest neighbors is in another."""
STATUS_SUSPICIOUS = 2
"""The trip is in a cluster, but one of its nearest neighbors is in another."""
STATUS_ABNORMAL = 3
"""The trip is an outlier, and in no cluster."""


@dataclass(frozen=True)
class Norms(Summarized):
    """The part of a clustering that `score_tracks` needs. Get it from `ClusteringResult.norms`.

    Examples
    --------
    >>> from trackminer.algorithms import cluster_tracks, simulate
    >>> cluster_tracks(simulate("behaviours", 300).tracks).norms.k
    5
    """

    trips: Tracks
    """The reference trips: those that are in a cluster."""
    cluster: IndexArray
    """Shape (n_trips,): the cluster index of each reference trip, from 0."""
    how: Comparison
    """The settings of the distance between trips."""
    k: int
    """The number of neighbors. A trip's lambda is the distance to its k-th nearest reference trip."""
    threshold: float
    """The typical lambda above which a trip is abnormal, in meters."""
    rule: TripRule | None = None
    """The rule by which the trips were split from whole tracks, or None if they had trip ids."""
    limits: FloatArray | None = None
    """Shape (n_trips,): each reference trip's threshold in meters, or None if `threshold` applies.

    A new trip takes the threshold of its nearest reference trip.
    """


def to_cluster_id_column(cluster_index: IndexArray) -> IndexArray:
    """Return `cluster_index` as ids from 1, masked where it is `NO_CLUSTER`."""
    return np.ma.masked_array(cluster_index + 1, cluster_index == NO_CLUSTER)
