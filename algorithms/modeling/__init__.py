"""What all models share: the base class, training history, persistence, backtesting and metrics."""
