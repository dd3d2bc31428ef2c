"""Per-object statistics of sampling interval, noise and speed, and the defaults derived from them."""
