"""Tests of `algorithms.scripting`."""
