"""Tests of `processing_provider.readers`."""
