"""Tests of `processing_provider.sources`."""
