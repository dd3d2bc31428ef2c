import pandas
from trackminer import algorithms as tm

fixes = tm.simulate("fleet", 8).tracks.to_frame()  # or pandas.read_csv(...)
tracks = tm.make_tracks(fixes.object_id, fixes.time, fixes.lon, fixes.lat)

stays = tm.detect_stays(tracks).to_frame()
hours = stays.groupby("place_id").duration_s.sum() / 3600
print(len(stays), round(hours.max()))  # prints 232 17

trips = tm.build_trips(tracks).to_frame()
print(trips.groupby(["from_place", "to_place"]).size().max())  # prints 9
