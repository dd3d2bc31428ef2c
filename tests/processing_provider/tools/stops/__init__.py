"""Tests of `processing_provider.tools.stops`."""
