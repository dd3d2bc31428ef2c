"""Aggregate traffic: density, flows, origin-destination matrices, gates and frequent routes."""
