"""Tests of `algorithms.home_range`."""
