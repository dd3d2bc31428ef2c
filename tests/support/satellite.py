"""A track that only passing satellites receive."""

N_FIXES_PER_PASS = 20


def make_satellite_rows(n_passes, idle_passes=()):
    """Return rows of (object id, time, x, y) of an eastbound ship, with gaps of 2,000 to 9,000 s.

    It sails at 5 m/s, but gains only 2 km in the gap after each of `idle_passes`.
    """
    rows = []
    start_time = start_m = 0
    for pass_index in range(n_passes):
        for elapsed_s in range(0, 30 * N_FIXES_PER_PASS, 30):
            rows.append(("ship", start_time + elapsed_s, start_m + 5 * elapsed_s, 0))
        gap_s = 2000 + 4327 * pass_index % 7000
        start_time = rows[-1][1] + gap_s
        start_m = rows[-1][2] + (2000 if pass_index in idle_passes else 5 * gap_s)
    return rows
