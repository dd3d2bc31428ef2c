"""Factories for the Processing parameter definitions that the tools declare."""
