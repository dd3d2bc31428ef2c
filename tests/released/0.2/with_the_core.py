import numpy as np
from trackminer import algorithms as tm

minutes = np.arange(60)
lon = 10 + 0.005 * np.clip(minutes - 20, 0, 20)  # waits, sails, waits
tracks = tm.make_tracks(
    ["tug"] * 60 + ["barge"] * 60,
    np.tile(60 * minutes, 2),
    np.tile(lon, 2),
    np.repeat([50, 50.0003], 60),
)

found = tm.detect_stays(tracks, tm.StayRule(radius=100, duration=300), place_size=300)
print(len(found.visits), len(found.places))  # prints 4 2

met = tm.find_encounters(tracks, 50, tm.Continuity(max_gap=600))
print(round(met.spans.closest_m[0]), met.moving[0])  # prints 33 True
