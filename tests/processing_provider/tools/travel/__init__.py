"""Tests of `processing_provider.tools.travel`."""
