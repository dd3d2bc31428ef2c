import processing

animals = processing.run("trackminer:simulatetracks", {"SCENARIO": 3, "OUTPUT": "memory:"})[
    "OUTPUT"
]
animals.setSubsetString("kind = 'animal'")
tracks = {"INPUT": animals, "ID_FIELD": "id", "TIME_FIELD": "time"}

# See what every tool will leave out, and why.
cleaned = processing.run(
    "trackminer:cleanpoints", {**tracks, "OUTPUT": "memory:", "REJECTED": "memory:"}
)
print(cleaned["NUM_REJECTED"])  # prints 7

# The core area and the range of each animal, in square kilometres.
ranges = processing.run(
    "trackminer:homeranges", {**tracks, "OUTPUT": "memory:", "OVERLAP": "memory:"}
)
print(*[round(one["area_km2"], 1) for one in ranges["OUTPUT"].getFeatures()][:2])  # prints 0.2 2.5

# Where they rest.
rests = processing.run(
    "trackminer:detectstays", {**tracks, "OUTPUT": "memory:", "PLACES": "memory:"}
)
print(rests["NUM_STAYS"], rests["NUM_PLACES"])  # prints 54 54
