"""Tests of `algorithms.modeling`."""
