"""Tests of `algorithms.display`."""
