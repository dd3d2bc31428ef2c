"""Segmentation of tracks into stays, trips, and traversals of hexagons and zones."""
