"""Tests of `processing_provider.styles`."""
