"""Anomaly detection (the watch list): events that are unusual for their location, scored by rarity."""
