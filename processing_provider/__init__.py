"""The Processing provider: the tools, and the QGIS input and output around the core algorithms."""
