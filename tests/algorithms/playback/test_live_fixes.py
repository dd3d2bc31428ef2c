"""The merging and the retention of fixes that arrive in batches."""

from support.tracks import make_planar_tracks
from trackminer.algorithms.playback import live_fixes
from trackminer.algorithms.playback.live_fixes import LiveFixes
from trackminer.algorithms.playback.motion import TrackPlayback


def make_batch(times, object_ids="a"):
    return make_planar_tracks([(id_, time, time, 0) for id_ in object_ids for time in times])


def test_merge_batch_inserts_late_fix_without_moving_current_time():
    fixes = LiveFixes().merge_batch(make_batch([0, 20])).merge_batch(make_batch([10]))

    assert fixes.tracks.time.tolist() == [0, 10, 20]
    assert fixes.current_time == 20


def test_merge_batch_returns_same_instance_when_fixes_repeat():
    fixes = LiveFixes().merge_batch(make_batch([0, 20]))

    assert fixes.merge_batch(make_batch([20])) is fixes


def test_merge_batch_drops_earliest_fixes_above_limit(monkeypatch):
    monkeypatch.setattr(live_fixes, "MAX_LIVE_FIX_COUNT", 3)

    fixes = LiveFixes().merge_batch(make_batch([0, 10])).merge_batch(make_batch([20, 30, 40], "b"))

    assert fixes.tracks.time.tolist() == [20, 30, 40]


def test_merge_batch_ignores_clock_that_is_ahead():
    fixes = LiveFixes().merge_batch(make_batch([0, 20], "abc"))

    assert fixes.merge_batch(make_batch([10**6], "d")).current_time == 20


def test_live_playback_shows_object_at_last_fix_until_timeout():
    playback = TrackPlayback.from_tracks(make_batch(range(0, 301, 10)), is_live=True)

    assert playback.compute_frame(400, 1).tail_points[:, 0, 0].tolist() == [300]
    assert len(playback.compute_frame(4000, 1).object_index) == 0
