"""Extending a stored result with later fixes, without keeping the tracks that it was computed from."""
