"""Tests of `algorithms.encounters`."""
