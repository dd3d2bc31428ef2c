"""The core's data structures (tracks, visits, zones, tables, settings) and their storage."""
