"""Parsing of date and time columns, time zones, daylight saving time and calendar periods."""
