"""Tests of `processing_provider.tools.patterns`."""
