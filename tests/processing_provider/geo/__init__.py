"""Tests of `processing_provider.geo`."""
