"""Tests of `algorithms.cooccurrence`."""
