"""The explorer: a dock that animates tracks on the map canvas, with timelines and forecasts.

This package holds the widgets. The computations are in `algorithms.playback`.
"""
