import numpy as np
from trackminer import algorithms as tm

tracks = tm.simulate("fleet", 8).tracks
model = tm.RouteModel(horizon=600).fit(tracks.until(np.median(tracks.time)))
model.save("fleet.tmm")

ahead = tm.load("fleet.tmm").update(tracks).predict(tracks)
print(len(ahead.positions))  # prints 8
