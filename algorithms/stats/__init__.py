"""Estimators and calibrators that know nothing of tracks: quantiles, regression and logit models."""
