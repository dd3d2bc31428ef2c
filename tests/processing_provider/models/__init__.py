"""Tests of `processing_provider.models`."""
