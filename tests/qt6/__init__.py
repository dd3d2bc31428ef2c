"""Tests of the Qt code under PyQt6, the binding of QGIS 4, without QGIS itself."""
