"""Tests of `processing_provider.tools.anomalies`."""
