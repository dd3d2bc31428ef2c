"""Readers that convert input layers to the core's tracks, visits, zones and time queries."""
