"""The vectorized H3 lookup, against the h3 library."""

import h3.api.basic_int as h3
import numpy as np
import pytest

from trackminer.algorithms.geometry import hexagons


def sample_positions(random, center_lat_lon, resolution):
    """Return longitudes and latitudes scattered around a center, and those of one cell's corners."""
    latitude, longitude = random.normal(center_lat_lon, 100 / 7 ** (resolution / 2), (1500, 2)).T
    latitude = latitude.clip(-90, 90)
    longitude = (longitude + 180) % 360 - 180
    corners = h3.cell_to_boundary(h3.latlng_to_cell(latitude[0], longitude[0], resolution))
    latitude, longitude = np.hstack([[latitude, longitude], np.transpose(corners)])
    return longitude, latitude


@pytest.mark.parametrize("resolution", range(16))
def test_find_h3_cells_matches_h3_near_pentagons_pole_and_antimeridian(resolution, monkeypatch):
    monkeypatch.setattr(hexagons, "_CHUNK_SIZE", 600)
    random = np.random.default_rng(resolution)
    pentagon_centers = [h3.cell_to_latlng(cell) for cell in h3.get_pentagons(0)]
    centers_lat_lon = [
        *pentagon_centers[resolution % 3 :: 3],
        (89.99, 0),
        (-30, 180),
        *random.uniform(-80, 80, (4, 2)),
    ]
    for center_lat_lon in centers_lat_lon:
        longitude, latitude = sample_positions(random, center_lat_lon, resolution)
        expected_cells = [
            h3.latlng_to_cell(*position, resolution)
            for position in zip(latitude, longitude, strict=True)
        ]

        cells = hexagons.find_h3_cells(longitude, latitude, resolution)

        assert cells.tolist() == expected_cells
