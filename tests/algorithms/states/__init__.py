"""Tests of `algorithms.states`."""
