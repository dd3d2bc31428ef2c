from trackminer.plugin.standalone import start

start()
import processing

fleet = processing.run("trackminer:simulatetracks", {"SCENARIO": 0, "OUTPUT": "memory:"})
found = processing.run(
    "trackminer:clustertracks",
    {"INPUT": fleet["OUTPUT"], "ID_FIELD": "id", "TIME_FIELD": "time", "OUTPUT": "clusters.gpkg"},
)
print(found["NUM_CLUSTERS"], found["NUM_ABNORMAL"])  # prints 10 200
