"""Tests of `update_alerts`, on ships that enter a forbidden zone."""

import pytest

from support.port import BERTH_BOXES, BERTHS, HOUR_S, make_box_zones, make_call_rows
from support.tracks import make_geographic_tracks
from support.updates_in_batches import run_in_batches
from trackminer import algorithms as tm


@pytest.fixture(scope="module")
def zone_alerts():
    """Return the alerts of two batches: one ship is in the zone at the cut, and another comes later."""
    visit = [(*BERTHS["North"], 2 * HOUR_S)]
    tracks = make_geographic_tracks(
        make_call_rows(1, visit) + make_call_rows(2, [(*BERTHS["South"], HOUR_S)], 9 * HOUR_S)
    )
    model = tm.WatchModel().fit(make_geographic_tracks(make_call_rows(3, visit, -99 * HOUR_S)))
    rules = tm.ZoneRules(make_box_zones(BERTH_BOXES), forbidden=["North", "South"])

    def update(state, current):
        return tm.update_alerts(state, None, current, model=model, rules=rules, learn_current=True)

    records, _ = run_in_batches(update, tracks, [2 * HOUR_S])
    return [record for record in records if record["reason"] == "forbidden zone"]


def test_update_alerts_completes_alert_that_was_open_at_cut(zone_alerts):
    assert [record["duration_s"] for record in zone_alerts] == pytest.approx(
        [2 * HOUR_S, HOUR_S], abs=300
    )


def test_update_alerts_keeps_incident_id_and_gives_new_incident_another(zone_alerts):
    assert zone_alerts[0]["incident_id"] == 1 != zone_alerts[1]["incident_id"]
