"""Co-occurrence, encounters, stays and sequences on a Dask cluster, from one file per day.

Each file is a `.npz` with the arrays id (integers), time (Unix seconds), lon and lat, and holds one
UTC day. The files are consecutive days. To read another format, change `load`.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client

from trackminer import algorithms as tm

# Defaults would be derived from each part on its own, and differ. So everything is set here.
MAX_GAP, MAX_SPEED, DISTANCE, PLACE_SIZE = 1200.0, 60.0, 100.0, 450.0
STAYS = tm.StayRule(radius=150, duration=300)
DAY = 86_400


def load(path: Path) -> np.ndarray:
    with np.load(path) as file:
        return np.stack([file[name] for name in ("id", "time", "lon", "lat")])


def tracks_of(columns: np.ndarray) -> tm.Tracks:
    return tm.make_tracks(columns[0].astype(np.int64), *columns[1:])


def by_day(path: Path, neighbours: list[Path]) -> tuple[Any, tm.Spans]:
    """One day's co-occurrence and encounters, read with one `MAX_GAP` of margin on each side."""
    day = load(path)[1, 0] // DAY
    parts = (
        part[:, np.abs(part[1] - (day + 0.5) * DAY) <= DAY / 2 + MAX_GAP]
        for part in map(load, neighbours)
    )
    tracks = tracks_of(np.hstack(list(parts)))
    table = tm.daily_cooccurrence(tracks, tm.DailySettings(2 * DISTANCE, MAX_GAP))
    spans = tm.find_encounters(tracks, DISTANCE, tm.Continuity(MAX_GAP, MAX_SPEED)).spans
    ids = tracks.object_ids
    return replace(table.select(table.day == day), days=(int(day), int(day))), replace(
        spans, a=ids[spans.a], b=ids[spans.b]
    )


def scatter(path: Path, scratch: Path, n_shards: int) -> None:
    """A stay can last for days, so stays are split by object instead."""
    columns = load(path)
    for shard in range(n_shards):
        np.save(scratch / f"{shard}-{path.stem}.npy", columns[:, columns[0] % n_shards == shard])


def stays_of(shard: int, scratch: Path) -> tuple[np.ndarray, ...]:
    tracks = tracks_of(np.hstack([np.load(path) for path in scratch.glob(f"{shard}-*.npy")]))
    stays = tm.find_stays(tracks, STAYS)
    return (
        tracks.object_ids[tracks.track[stays.first]],
        tracks.time[stays.first],
        tracks.time[stays.last],
        stays.centres(tracks),
    )


def sequences_of(visits: tm.Visits) -> list[tuple[int, list[int], int]]:
    found = tm.frequent_sequences(visits, tm.SequenceQuery(min_share=0.5, max_skip=0))
    places = np.split(visits.place_labels[found.places], found.offsets[1:-1])
    return [
        (int(visits.object_ids[visit]), route.tolist(), int(count))
        for visit, route, count in zip(found.visit, places, found.count)
    ]


def mine(client: Client, days: list[Path], scratch: Path, n_shards: int) -> dict[str, Any]:
    """`scratch` is an empty folder that all workers share. Make a shard about as large as a day."""
    neighbours = [days[max(number - 1, 0) : number + 2] for number in range(len(days))]
    tables, spans = zip(*client.gather(client.map(by_day, days, neighbours)))

    client.gather(client.map(scatter, days, scratch=scratch, n_shards=n_shards))
    stays = client.gather(client.map(stays_of, range(n_shards), scratch=scratch, pure=False))
    ids, start, end, centres = map(np.concatenate, zip(*stays))
    visits = tm.Visits.of(ids, tm.group_places(centres, PLACE_SIZE)[1] + 1, start, end)
    shards = client.scatter(
        [visits.select(visits.object_ids % n_shards == shard) for shard in range(n_shards)]
    )
    return {
        "daily": tables[0].joined(*tables[1:]),
        "encounters": tm.Spans.merged(list(spans)),  # joins those that run over midnight
        "visits": visits,
        "sequences": sorted(
            row for rows in client.gather(client.map(sequences_of, shards)) for row in rows
        ),
    }
