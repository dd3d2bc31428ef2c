"""Tests of `algorithms.updates`."""
