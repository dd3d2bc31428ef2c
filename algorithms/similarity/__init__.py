"""Distances between tracks (STHD, Hausdorff, MFHD and path distance), and nearest-neighbor search.

STHD, the spatio-temporal Hausdorff distance, splits two tracks into time windows from their starts,
and is the largest Hausdorff distance between corresponding windows. MFHD, the multi-factor
Hausdorff distance, compares position, speed and heading. The path distance compares two tracks
where they run side by side, regardless of where each starts and ends.
"""
