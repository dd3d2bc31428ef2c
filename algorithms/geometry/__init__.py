"""Geodesy, projections, square and hexagonal grids, and the geometries of output tables."""
