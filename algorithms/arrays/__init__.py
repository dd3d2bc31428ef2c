"""Array operations that know nothing of tracks: ragged arrays, intervals, graphs and caches."""
