"""Places that objects visit: their detection from stays, visits to zones, statistics, and trip ends."""
