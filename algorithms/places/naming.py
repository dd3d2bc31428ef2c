"""Names for detected places, from the user's own points or polygons.

A place is a cluster of stays, a zone or a hexagon, and has a center and a radius. A `Space` is the
Earth or a plane, and points are 3-D Cartesian positions on it, in meters.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.operations import norm
from ..arrays.types import FloatArray, IndexArray, LabelArray, PointArray
from ..data.labels import format_label
from ..data.settings import Arguments, validate_argument
from ..data.tracks import build_tracks_from_points
from ..data.zones import Zones
from ..display.summary import Summarized
from ..geometry.geodesy import EARTH, Space
from ..progress import discard_progress
from ..segmentation.zone_crossings import locate_fixes_in_zones
from .label_columns import to_label_column
from .place_sets import NamedPlaces, PlaceSet

_N_PROBE_RINGS = 8
"""A polygon near a place is searched for on this many concentric rings."""
_PROBE_DIRECTIONS = np.exp(2j * np.pi * np.arange(32) / 32)
"""The unit vectors, as east + i north, at which each ring is tested."""


@dataclass(frozen=True)
class PlaceLocations(Summarized):
    """The positions of places, for `Gazetteer.find_names`."""

    place_ids: LabelArray
    """Shape (n_places,): the id that tables show."""
    centers: PointArray
    """Shape (n_places, 3): the position, or NaN if it is unknown."""
    space: Space
    radius_m: FloatArray | float = 0.0
    """The extent of each place around its center."""

    @classmethod
    def from_place_set(
        cls, places: PlaceSet | NamedPlaces, space: Space, place_ids: LabelArray | None = None
    ) -> PlaceLocations:
        """Return the locations of `places`. By default their ids are 1, 2, 3 and so on."""
        place_ids = np.arange(1, len(places) + 1) if place_ids is None else place_ids
        if isinstance(places, NamedPlaces):
            has_positions = places.positions is not None
            centers = places.positions if has_positions else np.full((len(places), 3), np.nan)
            return cls(place_ids, np.asarray(centers), space)
        centers = places.peak_points
        radius_m = norm(places.compute_outlines() - centers[:, None]).mean(axis=1)
        return cls(place_ids, centers, space, radius_m)


@dataclass(frozen=True)
class Gazetteer(Summarized):
    """Named points or polygons, from which detected places take their names.

    A place takes the name of the smallest polygon that contains its center. Otherwise it takes that
    of the nearest point or polygon within `max_distance` of its edge.

    Parameters
    ----------
    features : Zones, or array of shape (n_points, 3)
        The named polygons, or the Cartesian positions of the points.
    point_names : array of shape (n_points,), optional
        The name of each point. `from_points` sets it.
    max_distance : float, default 200
        The maximum distance, in metres, from a place to the feature that names it.

    Examples
    --------
    >>> from trackminer.algorithms import detect_stays, make_tracks
    >>> stays = detect_stays(make_tracks(None, 60 * np.arange(20), [10] * 20, [50] * 20))
    >>> names = Gazetteer.from_points([10.001], [50], ["Depot"]).find_names(stays.places.locations)
    >>> stays.table.with_place_names(names)["place_name"].tolist()
    ['Depot']
    """

    features: Zones | PointArray
    point_names: LabelArray | None = None
    max_distance: float = Arguments.name_distance

    @classmethod
    def from_points(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        names: ArrayLike,
        max_distance: float = Arguments.name_distance,
        space: Space = EARTH,
    ) -> Gazetteer:
        """Create a gazetteer of points at the longitudes `x` and latitudes `y`, or on a plane.

        A point without a position or a name is ignored.
        """
        points = space.embed(np.asarray(x, dtype=float), np.asarray(y, dtype=float))
        labels = to_label_column("names", names, len(points))[: len(points)]
        is_valid = np.isfinite(points).all(axis=1) & np.not_equal(labels, np.array(None))
        return cls(points[is_valid], labels[is_valid], max_distance)

    def find_names(self, places: PlaceLocations) -> dict[str, str]:
        """Return the name of each of `places` that gets one, keyed by the text of its id."""
        max_distance_m = validate_argument("name_distance", max_distance=self.max_distance)
        is_located = np.isfinite(places.centers[:, 0])
        centers = places.centers[is_located]
        search_radius_m = (np.full(len(is_located), max_distance_m) + places.radius_m)[is_located]
        if isinstance(self.features, Zones):
            zones = _sort_zones_by_size(self.features)
            names = zones.names
            name_index = _find_nearest_zones(zones, centers, search_radius_m, places.space)
        else:
            names = np.asarray(self.point_names)
            name_index = _find_nearest_points(self.features, centers, search_radius_m)
        is_named = name_index >= 0
        place_ids = places.place_ids[is_located][is_named].tolist()
        place_names = names[name_index[is_named]].tolist()
        return dict(zip(map(format_label, place_ids), map(format_label, place_names), strict=True))


def _find_nearest_points(
    points: PointArray, centers: PointArray, search_radius_m: FloatArray
) -> IndexArray:
    """Return the index of the nearest of `points` within the radius of each center, or -1."""
    from scipy.spatial import cKDTree

    distance_m, point_index = cKDTree(points).query(centers)
    return np.where(distance_m <= search_radius_m, point_index, -1)


def _sort_zones_by_size(zones: Zones) -> Zones:
    """Return `zones` renumbered in ascending order of the area of their polygons' bounding boxes."""
    box_min = np.full((len(zones.zone), 2), np.inf)
    box_max = -box_min
    np.minimum.at(box_min, zones.polygon, zones.start)
    np.maximum.at(box_max, zones.polygon, zones.start)
    area = np.bincount(zones.zone, (box_max - box_min).prod(axis=1), len(zones.names))
    order = np.argsort(area, kind="stable")
    return replace(zones, zone=np.argsort(order)[zones.zone], names=zones.names[order])


def _find_nearest_zones(
    zones: Zones, centers: PointArray, search_radius_m: FloatArray, space: Space
) -> IndexArray:
    """Return the first zone that contains each center, or else a nearest one in its radius, or -1."""
    zone_index = locate_points_in_zones(centers, zones, space)
    east, north = space.compute_east_north_axes(centers)
    for ring_number in range(1, _N_PROBE_RINGS + 1):
        index = np.flatnonzero(zone_index < 0)
        offsets = np.outer(search_radius_m[index] * ring_number / _N_PROBE_RINGS, _PROBE_DIRECTIONS)
        probes = (
            centers[index, None]
            + offsets.real[..., None] * east[index, None]
            + offsets.imag[..., None] * north[index, None]
        )
        probe_zone_index = locate_points_in_zones(probes.reshape(-1, 3), zones, space)
        probe_zone_index = np.ma.masked_less(probe_zone_index.reshape(offsets.shape), 0)
        zone_index[index] = probe_zone_index.min(axis=1).filled(-1)
    return zone_index


def locate_points_in_zones(points: PointArray, zones: Zones, space: Space) -> IndexArray:
    """Return the index of the first zone that contains each of `points`, or -1."""
    point_tracks = build_tracks_from_points(points, np.zeros((len(points), 1)), space)
    return locate_fixes_in_zones(point_tracks, np.arange(len(points)), zones, discard_progress)
