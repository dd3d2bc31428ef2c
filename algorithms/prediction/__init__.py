"""Prediction of an object's route, its next place, and its place at a given time of day."""
