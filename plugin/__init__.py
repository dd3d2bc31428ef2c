"""The integration with the QGIS application: plugin registration, menu, explorer dock and sample data."""
