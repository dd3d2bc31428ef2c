"""The data that the explorer animates: positions, forecasts and warnings at a time, and timelines."""
