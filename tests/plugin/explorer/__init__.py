"""Tests of `plugin.explorer`."""
