"""Coordinate transformations and well-known binary (WKB) geometry, for whole arrays."""
