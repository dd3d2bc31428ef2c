"""Conversion of the core's tables to output layers: their CRS, field types and copied fields."""
