"""Tests of `processing_provider.framework`."""
