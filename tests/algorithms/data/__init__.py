"""Tests of `algorithms.data`."""
