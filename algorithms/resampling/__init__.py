"""Resampling, smoothing and simplification of tracks."""
