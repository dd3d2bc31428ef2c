"""Tests of `processing_provider.storage`."""
