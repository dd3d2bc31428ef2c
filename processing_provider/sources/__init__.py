"""Read the features of QGIS layers into numpy columns."""
