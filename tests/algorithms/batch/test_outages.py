"""`mine_folder` finds the outages of the whole dataset, although each shard has too few objects."""

import numpy as np
import pytest

from support.outages import make_fleet_fixes, make_tracks_without, mark_period
from trackminer import algorithms as tm
from trackminer.algorithms.batch import mining

arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

HOUR_S = 3600


def test_mine_folder_reports_only_individual_gap_during_outage(tmp_path, monkeypatch):
    fixes = make_fleet_fixes(8, duration_s=12 * HOUR_S, speed_mps=1, width_m=100)
    is_dark = (fixes[:, 0] == 3) & mark_period(fixes, 10 * HOUR_S, 10.75 * HOUR_S)
    tracks = make_tracks_without(fixes, mark_period(fixes, 8 * HOUR_S, 8.75 * HOUR_S) | is_dark)
    columns = {
        "id": tracks.track,
        "time": tracks.time.astype("M8[s]"),
        "lon": tracks.x,
        "lat": tracks.y,
    }
    (tmp_path / "input").mkdir()
    parquet.write_table(arrow.table(columns), tmp_path / "input" / "fixes.parquet")
    monkeypatch.setattr(mining, "TARGET_FIXES_PER_SHARD", 1200)

    result = tm.mine_folder(tmp_path / "input", tmp_path / "results")

    alerts = parquet.read_table(result.tables["alerts"])
    expected = tm.watch_list(tm.make_tracks(*columns.values()), start=result.watch_start).table
    is_silence = np.array(alerts["reason"].to_pylist()) == "silence"
    assert alerts["object_id"].to_numpy()[is_silence].tolist() == [3]
    assert sorted(alerts["score"].to_pylist()) == pytest.approx(sorted(expected["score"]))
