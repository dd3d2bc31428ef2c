"""Daily co-occurrence of pairs of objects, and the ranking of pairs (Xie et al. 2018)."""
