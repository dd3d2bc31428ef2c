"""Makes the QGIS fixtures available in this directory."""

from support.qgis_fixtures import machine_in_berlin, provider  # noqa: F401
