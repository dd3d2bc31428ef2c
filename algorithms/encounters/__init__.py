"""Encounters between pairs of objects, their statistics, and the groups that they form."""
