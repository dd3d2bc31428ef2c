"""The maps that `plot` draws."""

import sys

import numpy as np
import pytest

from support.frames import make_fix_frame
from trackminer import algorithms as tm
from trackminer.algorithms.geometry.shapes import POINT, POLYGON, Geometry

matplotlib = pytest.importorskip("matplotlib")
pyplot = pytest.importorskip("matplotlib.pyplot")


@pytest.fixture(autouse=True)
def close_figures():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def tracks():
    return tm.make_tracks(make_fix_frame())


def test_plot_draws_line_and_legend_entry_for_each_object(tracks):
    ax = tracks.plot()

    assert [line[0].tolist() for line in ax.collections[0].get_segments()] == [[10, 50], [10, 50.1]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Cilla", "Toni"]


def test_plot_scales_longitude_by_latitude(tracks):
    assert tracks.plot().get_aspect() == pytest.approx(1 / np.cos(np.radians(50.05)))


def test_plot_colors_steps_by_column_of_input_frame(tracks):
    ax = tracks.plot("temperature")

    assert len(ax.collections[0].get_segments()) == 118
    assert ax.child_axes[0].get_ylim() == (0, 118)


def test_plot_uses_given_axes_and_style(tracks):
    ax = pyplot.subplots()[1]

    assert tracks.plot(ax=ax, color="red", lw=3, alpha=1) is ax
    assert ax.collections[0].get_color().tolist() == [[1, 0, 0, 1]]
    assert ax.collections[0].get_linewidth() == [3]
    assert ax.get_legend() is None


def test_plot_draws_tracks_of_result_behind_it(tracks):
    points, lines = tm.clean_tracks(tracks).plot().collections

    assert len(points.get_offsets()) == 120
    assert lines.get_zorder() < points.get_zorder()


def test_plot_keeps_tracks_and_overlay_together_at_antimeridian():
    tracks = tm.make_tracks(None, [0, 3600], [179.9, -179.9], [0, 0])

    ax = tracks.fixes.plot(ax=tracks.plot())

    np.testing.assert_allclose(ax.dataLim.intervalx, [179.9, 180.1])


def test_plot_draws_dot_for_track_with_one_fix():
    ax = tm.make_tracks(["a", "a", "b"], [0, 3600, 0], [1, 1.1, 2], [5] * 3).plot()

    assert ax.collections[1].get_offsets().tolist() == [[2, 5]]


def test_plot_omits_rows_without_position():
    points = Geometry(POINT, tm.PLANE, np.array([np.nan, 1]), np.array([np.nan, 2]))

    ax = tm.Table({"count": np.array([3, 4])}, points).plot()

    assert ax.collections[0].get_offsets().tolist() == [[1, 2]]


def test_plot_leaves_hole_unfilled_when_rings_have_same_orientation():
    ring = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)], dtype=float)
    polygon = Geometry(
        POLYGON,
        tm.PLANE,
        *np.vstack([3 * ring, ring]).T,
        offsets=np.array([0, 5, 10]),
        multipolygon_offsets=np.array([0, 2]),
        is_hole=np.array([False, True]),
    )
    ax = tm.Table({"level": np.ones(1)}, polygon).plot(color="black", alpha=1, figsize=(2, 2))

    ax.figure.canvas.draw()

    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, 0]
    columns, rows = ax.transData.transform([(0, 0), (2, 0)]).astype(int).T
    assert pixels[rows, columns].tolist() == [255, 0]


def test_plot_lists_columns_when_column_is_unknown(tracks):
    with pytest.raises(tm.TrackMinerError, match=r"`column` is 'depth'.*temperature"):
        tracks.plot("depth")


def test_plot_names_matplotlib_when_it_is_missing(tracks, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)

    with pytest.raises(tm.TrackMinerError, match="package matplotlib"):
        tracks.plot()


def test_plot_colors_state_prediction_by_state():
    ax = tm.StateModel(n_states=2).fit(tm.simulate("fleet", 2).tracks).predict().plot()

    assert {text.get_text() for text in ax.get_legend().get_texts()} >= {"slow", "fast"}
