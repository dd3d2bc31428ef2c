"""Tests of `processing_provider.writers`."""
