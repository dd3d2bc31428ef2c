import processing

made = processing.run("trackminer:simulatetracks", {"SCENARIO": 2, "OUTPUT": "memory:"})
tracks = {"INPUT": made["OUTPUT"], "ID_FIELD": "id", "TIME_FIELD": "time"}

# The ten busiest flows between hexagons. Give ZONES to count between your own areas.
flows = processing.run("trackminer:tripflows", {**tracks, "TOP": 10, "OUTPUT": "memory:"})
print(next(flows["OUTPUT"].getFeatures())["count"])  # prints 35

# Learn from all before Sunday, judge Sunday, and keep the model.
watch = {
    "START": "2024-01-07",
    "SAVED_MODEL": "fleet.tmm",
    "OUTPUT": "memory:",
    "RANKING": "memory:",
}
judged = processing.run("trackminer:watchlist", {**tracks, **watch})
print(judged["NUM_ALERTS"], judged["RANKING"].featureCount())  # prints 3 40
