"""Simulated tracks with ground truth, including the synthetic data of the implemented papers."""
