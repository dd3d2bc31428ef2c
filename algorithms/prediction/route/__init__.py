"""Route prediction: forecasts of the path and position of moving objects, and their evaluation."""
