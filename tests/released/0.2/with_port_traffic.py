import tempfile
from pathlib import Path

import processing
from qgis.core import QgsFeature, QgsGeometry, QgsVectorLayer
from trackminer.plugin.sample import open_sample

ships = open_sample(Path(tempfile.mkdtemp(), "harbour.gpkg"))
tracks = {"INPUT": ships, "ID_FIELD": "mmsi", "TIME_FIELD": "time", "NAME_FIELD": "name"}
local = {"LOCAL_ZONE": "America/New_York"}

# Draw a gate across the Narrows, and count who passes each day.
gates, gate = QgsVectorLayer("LineString?crs=EPSG:4326", "gates", "memory"), QgsFeature()
gate.setGeometry(QgsGeometry.fromWkt("LineString(-74.06 40.60, -74.03 40.61)"))
gates.dataProvider().addFeature(gate)
outputs = {"OUTPUT": "memory:", "COUNTS": "memory:"}
passed = processing.run("trackminer:gatecrossings", {**tracks, **local, "GATES": gates, **outputs})
print(passed["NUM_CROSSINGS"])  # prints 324

# Find the stays, and sum them up for each place.
stays = processing.run("trackminer:detectstays", {**tracks, "OUTPUT": "memory:"})["OUTPUT"]
places = processing.run(
    "trackminer:placestatistics", {"INPUT": stays, **local, "OUTPUT": "memory:"}
)
busiest = max(places["OUTPUT"].getFeatures(), key=lambda place: place["n_visits"])
print(busiest["n_visits"], round(busiest["median_dwell_s"] / 60))  # prints 374 7
