"""A simulated port with an anchorage, two berths and a queue, and known waits.

Positions are meters east and north of the origin of `to_lon_lat`. A fix row is (object id, seconds
after `BASE_TIME`, meters east, meters north). A box is (west, south, east, north).
"""

import numpy as np

from support.tracks import make_waypoint_rows, to_lon_lat
from trackminer.algorithms import Zones

HOUR_S = 3600
SEA = (-20_000, 0)
ANCHORAGE = (-8000, 2000)
BERTHS = {"North": (0, 400), "South": (0, -400)}
BERTH_BOXES = {name: (-100, y - 100, 100, y + 100) for name, (_, y) in BERTHS.items()}
ANCHORAGE_BOX = (-9500, 500, -6500, 3500)
AREA_BOX = (-12_000, -5000, 2000, 5000)
SPEED_MPS = 5.0


def make_ring(box):
    """Return the closed ring of `box`, in longitude and latitude."""
    west, south, east, north = box
    return np.column_stack(
        to_lon_lat([west, east, east, west, west], [south, south, north, north, south])
    )


def make_box_zones(boxes_by_name):
    """Return a zone for each box."""
    return Zones.of([[make_ring(box)] for box in boxes_by_name.values()], list(boxes_by_name))


def make_port_zones():
    """Return the berths, the anchorages and the port area."""
    return tuple(map(make_box_zones, (BERTH_BOXES, {"A": ANCHORAGE_BOX}, {"P": AREA_BOX})))


def make_call_rows(object_id, stops, start_s=0.0, interval_s=120.0):
    """Return the fix rows of a ship that comes from the sea, makes `stops` (x, y, seconds), and leaves."""
    return make_waypoint_rows(object_id, start_s, [SEA, *stops, SEA], SPEED_MPS, interval_s)


def simulate_port(seed, n_ships=12, interval_s=120.0, gap_s=HOUR_S):
    """Return the fix rows of ships that queue for the berths, and each ship's true wait in seconds.

    A ship swings on a circle while it is at anchor. Each has three reception gaps of `gap_s`. They
    are at random times, except that none hides a whole passage from one stop to the next.
    """
    rng = np.random.default_rng(seed)
    free_time = dict.fromkeys(BERTHS, 0.0)
    rows = []
    waits_s = []
    start_s = 0.0
    for ship in range(n_ships):
        start_s += rng.uniform(2, 9) * HOUR_S
        berth = min(free_time, key=free_time.get)
        wait_s = free_time[berth] - start_s
        wait_s = wait_s if wait_s > 2 * HOUR_S else 0.0
        berth_s = rng.uniform(8, 26) * HOUR_S
        free_time[berth] = start_s + wait_s + berth_s
        anchor = np.add(ANCHORAGE, rng.uniform(-1000, 1000, 2))
        stops = [(*anchor, wait_s)] * bool(wait_s) + [(*BERTHS[berth], berth_s)]
        _, time, x, y = np.array(make_call_rows(ship, stops, start_s, interval_s)).T
        swing = 40 * np.exp(1j * time / 3000) * (np.hypot(x - anchor[0], y - anchor[1]) < 1)
        is_moving = np.hypot(np.gradient(x), np.gradient(y)) > 0.99 * SPEED_MPS * interval_s
        passage_index = np.cumsum(np.diff(is_moving, prepend=False))
        is_received = np.ones(len(time), dtype=bool)
        for gap_start in rng.uniform(time[0], time[-1], 3):
            is_left = is_received & ((time < gap_start) | (time > gap_start + gap_s))
            if np.bincount(passage_index, is_left).min() >= 4:
                is_received = is_left
        x += swing.real + rng.normal(0, 2, len(x))
        y += swing.imag + rng.normal(0, 2, len(x))
        rows += [(ship, *fix) for fix in np.column_stack([time, x, y])[is_received].tolist()]
        waits_s.append(wait_s)
    return rows, np.array(waits_s)


def make_box_layer(boxes_by_name):
    """Return a polygon layer with a feature for each box, and the field "name". It needs QGIS."""
    from support.layers import make_memory_layer

    rows = [
        [f"Polygon(({', '.join(f'{x} {y}' for x, y in make_ring(box))}))", name]
        for name, box in boxes_by_name.items()
    ]
    return make_memory_layer("Polygon", "name:string", rows)


def _split_into_nights(rows):
    """Return the fix rows of each of the first three days."""
    return [[row for row in rows if row[1] // (24 * HOUR_S) == day] for day in range(3)]


NIGHT_ROWS = _split_into_nights(
    make_call_rows(0, [(*BERTHS["North"], 5 * HOUR_S)], 0, 300)
    + make_call_rows(1, [(*BERTHS["South"], 30 * HOUR_S)], 6 * HOUR_S, 300)
    + make_call_rows(
        2, [(*ANCHORAGE, 20 * HOUR_S), (*BERTHS["South"], 14 * HOUR_S)], 17 * HOUR_S, 300
    )
    + make_call_rows(3, [(*BERTHS["North"], 4 * HOUR_S)], 23.1 * HOUR_S, 300)
)
"""The fix rows of three days. At the first midnight, ships 1 to 3 are alongside, waiting and moving."""
