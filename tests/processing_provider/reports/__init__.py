"""Tests of `processing_provider.reports`."""
