"""Writing model files atomically, and rejecting files that cannot be read."""

import os
import stat

import numpy as np
import pytest

from support.daily_routes import make_daily_tracks
from trackminer import algorithms as tm


@pytest.fixture(scope="module")
def fitted_model():
    return tm.NextPlaceModel().fit(make_daily_tracks(0, 3))


@pytest.fixture
def model_path(tmp_path):
    return tmp_path / "model.tmm"


def clear_64_bytes(content):
    offset = len(content) // 4
    return content[:offset] + bytes(64) + content[offset + 64 :]


def test_save_keeps_previous_file_when_fsync_fails(model_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    tm.RoutineModel().fit(make_daily_tracks(0, 1)).save(model_path)
    expected_content = model_path.read_bytes()
    model = tm.load(model_path).update(make_daily_tracks(1, 2))
    monkeypatch.setattr(os, "fsync", raise_disk_full)

    with pytest.raises(tm.TrackMinerError, match="No space"):
        model.save(model_path)

    assert list(model_path.parent.iterdir()) == [model_path]
    assert model_path.read_bytes() == expected_content


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_save_keeps_link_and_permissions_when_path_is_symbolic_link(model_path):
    tracks = make_daily_tracks(0, 1)
    model_path.touch(0o600)
    link_path = model_path.with_name("latest.tmm")
    link_path.symlink_to(model_path)

    tm.RoutineModel().fit(tracks).save(link_path)

    assert link_path.is_symlink()
    assert stat.S_IMODE(model_path.stat().st_mode) == 0o600
    assert tm.load(model_path).history.n_fixes == tracks.n_fixes


def test_load_raises_error_when_file_is_missing(model_path):
    with pytest.raises(tm.TrackMinerError, match="cannot be opened"):
        tm.load(model_path)


@pytest.mark.parametrize(
    "corrupt_content",
    [lambda _: b"", lambda _: b"id,time\n", lambda content: content[:-200], clear_64_bytes],
    ids=["empty", "csv", "truncated", "overwritten"],
)
def test_load_rejects_damaged_file(corrupt_content, fitted_model, model_path):
    fitted_model.save(model_path)
    model_path.write_bytes(corrupt_content(model_path.read_bytes()))

    with pytest.raises(tm.TrackMinerError, match="damaged"):
        tm.load(model_path)


def test_load_rejects_archive_with_pickled_array(tmp_path):
    path = tmp_path / "pickled.npz"
    np.savez(path, trackminer=np.array([{}], dtype=object))

    with pytest.raises(tm.TrackMinerError, match="not written by TrackMiner"):
        tm.load(path)


def test_load_rejects_newer_format(fitted_model, model_path, monkeypatch):
    monkeypatch.setattr("trackminer.algorithms.modeling.base.MODEL_FORMAT", "model/2")
    fitted_model.save(model_path)

    with pytest.raises(tm.TrackMinerError, match=r"format model/2.*update the plugin"):
        tm.load(model_path)
