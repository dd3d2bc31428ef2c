"""The public interface of outlier removal."""

from hypothesis import given
from hypothesis import strategies as st

from support.tracks import SEED_STRATEGY, make_random_walk_tracks
from trackminer import algorithms as tm


@given(SEED_STRATEGY, st.sampled_from([0.2, 2, 10]))
def test_wild_fixes_leaves_every_track_within_max_speed(seed, max_speed_mps):
    tracks = make_random_walk_tracks(seed)

    clean_tracks = tracks.filter_fixes(~tm.wild_fixes(tracks, max_speed_mps))

    assert len(clean_tracks) == len(tracks)
    assert (clean_tracks.step_m / clean_tracks.step_s <= max_speed_mps).all()
