"""Tests of `processing_provider.parameters`."""
