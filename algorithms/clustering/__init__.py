"""Clustering of trips by density peaks (STTCA), and scoring of new trips against the clusters.

STTCA is the published method of Jiang et al. (2021), a variant of density peak clustering.
"""
