"""Home ranges from kernel densities, Brownian bridges or convex polygons, and their overlap.

A home range is the area in which one object spends a given fraction of its time.
"""
