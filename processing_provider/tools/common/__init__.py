"""Parameters, input handling and log messages that several tools share."""
