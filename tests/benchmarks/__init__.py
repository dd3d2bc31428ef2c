"""Speed and accuracy benchmarks, some against third-party libraries. See `./run bench --help`."""
