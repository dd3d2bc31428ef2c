"""The interval that accompanies each predicted time, such as an estimated time of arrival (ETA)."""

ETA_QUANTILES = (0.1, 0.5, 0.9)
"""The quantiles that are reported as the earliest, the expected and the latest time."""
ETA_INTERVAL_COVERAGE = round(ETA_QUANTILES[-1] - ETA_QUANTILES[0], 9)
"""The probability that the true time is between the earliest and the latest time."""
