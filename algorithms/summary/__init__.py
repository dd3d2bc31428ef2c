"""Summary statistics of a dataset, and the analyses that it can support."""
