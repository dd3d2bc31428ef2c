"""Outlier detection, and the construction of screened tracks from raw columns."""
