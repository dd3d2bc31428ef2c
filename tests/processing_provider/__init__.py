"""Tests of the Processing provider."""
