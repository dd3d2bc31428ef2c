"""`make_tracks` on a pandas `DataFrame` or a `GeoDataFrame`."""

import numpy as np
import pytest

from support.frames import make_fix_frame, make_fix_geoframe, make_geoframe
from trackminer import algorithms as tm

pandas = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def assert_has_expected_fixes(tracks):
    frame = make_fix_frame()
    expected = tm.make_tracks(frame["animal"], frame["timestamp"], frame["lon"], frame["lat"])
    assert tracks.object_ids.tolist() == ["Cilla", "Toni"]
    np.testing.assert_array_equal(tracks.time, expected.time)
    np.testing.assert_allclose([tracks.x, tracks.y], [expected.x, expected.y], rtol=0, atol=1e-7)


FRAME_VARIANTS = {
    "plain": lambda frame: frame,
    "shuffled": lambda frame: frame.sample(frac=1, random_state=0),
    "time index": lambda frame: frame.set_index("timestamp").rename_axis(None),
    "id and time index": lambda frame: frame.set_index(["animal", "timestamp"]),
    "nullable types": lambda frame: frame.convert_dtypes(),
    "objects": lambda frame: frame.astype(object),
    "text": lambda frame: frame.astype(str),
    "categorical id": lambda frame: frame.astype({"animal": "category"}),
    "repeated label": lambda frame: pandas.concat([frame, frame[["temperature"]]], axis=1),
    "list column": lambda frame: frame.assign(tags=[["a"]] * len(frame)),
    "time zone": lambda frame: frame.assign(
        timestamp=frame["timestamp"].dt.tz_localize("UTC").dt.tz_convert("+09:00")
    ),
    "own output": lambda frame: tm.make_tracks(frame).to_frame(),
}


@pytest.mark.parametrize("variant", FRAME_VARIANTS)
def test_make_tracks_detects_columns_of_frame(variant):
    assert_has_expected_fixes(tm.make_tracks(FRAME_VARIANTS[variant](make_fix_frame())))


def test_make_tracks_uses_columns_that_are_named_or_passed():
    frame = make_fix_frame().set_axis(range(5), axis=1)

    assert_has_expected_fixes(tm.make_tracks(frame, ids=list(frame[0]), time=1, x=2, y=3))


def test_make_tracks_records_names_of_used_columns():
    tracks = tm.make_tracks(make_fix_frame().assign(species="buffalo"), kinds="species")

    expected = {"ids": "animal", "time": "timestamp", "x": "lon", "y": "lat", "kinds": "species"}
    assert tracks.column_names == expected


@pytest.mark.parametrize("crs", [4326, 32632, 3857, 2263])
def test_make_tracks_transforms_points_from_any_crs(crs):
    assert_has_expected_fixes(tm.make_tracks(make_fix_geoframe(crs)))


def test_make_tracks_transforms_coordinate_columns_from_given_crs():
    frame = make_fix_geoframe(32632)
    frame = frame.assign(x=frame.geometry.x, y=frame.geometry.y).drop(columns="geometry")

    assert_has_expected_fixes(tm.make_tracks(frame, crs="EPSG:32632"))


def test_make_tracks_keeps_projected_coordinates_on_plane():
    frame = make_fix_geoframe(32632)

    assert tm.make_tracks(frame, space=tm.PLANE).x.tolist() == frame.geometry.x.tolist()


def test_make_tracks_reads_heights_and_drops_missing_points():
    wkt_texts = ["POINT Z (8 50 100)", None, "POINT EMPTY", "POINT Z (8 50.001 120)"]
    frame = make_geoframe(wkt_texts, time=[0, 60, 120, 180])

    with pytest.warns(tm.DroppedRowsWarning, match="no valid position: 2"):
        tracks = tm.make_tracks(frame, time="time")

    assert tracks.z.tolist() == [100, 120]


def test_make_tracks_rejects_lines():
    with pytest.raises(tm.TrackMinerError, match="contains a LineString"):
        tm.make_tracks(make_geoframe(["LINESTRING (0 0, 1 1)"], time=[0]))


def test_fixes_keep_other_columns_with_their_types_in_subsets():
    frame = (
        make_fix_frame()
        .astype({"temperature": "Int64"})
        .assign(sex=pandas.Categorical(["f"] * 120))
    )

    fixes = tm.make_tracks(frame.iloc[::-1])["Toni"].to_frame()

    expected = frame.iloc[60:].reset_index(drop=True)[["temperature", "sex"]]
    pandas.testing.assert_frame_equal(fixes[["temperature", "sex"]], expected)


def test_fixes_are_unchanged_when_input_frame_is_edited():
    frame = make_fix_frame()
    tracks = tm.make_tracks(frame)

    frame.loc[0, "temperature"] = -1

    assert tracks.fixes["temperature"][0] == 0


def test_clean_tracks_keeps_other_columns_when_it_restores_outliers():
    frame = make_fix_frame()
    frame.loc[30, "lat"] = 60
    with pytest.warns(tm.DroppedRowsWarning):
        tracks = tm.make_tracks(frame)

    table = tm.clean_tracks(tracks, max_speed=1e6).table

    assert table["temperature"].tolist() == frame["temperature"].tolist()


def test_clean_tracks_renames_kept_column_that_has_name_of_computed_one():
    frame = make_fix_frame().rename(columns={"temperature": "step_m"})

    cleaned = tm.clean_tracks(tm.make_tracks(frame), max_speed=100).to_frame()

    assert cleaned["step_m_input"].tolist() == frame["step_m"].tolist()


def test_make_tracks_warns_at_calling_line_with_count_of_each_reason():
    frame = make_fix_frame().assign(visible=True)
    frame.loc[[3, 4], "lon"] = np.nan
    frame.loc[30, "lat"] = 60
    frame.loc[70, "visible"] = False

    with pytest.warns(tm.DroppedRowsWarning) as records:
        tm.make_tracks(frame)

    [record] = records
    assert record.filename == __file__
    assert str(record.message).startswith(
        "4 of 120 rows were dropped (no valid position: 2; impossible jump: 1; marked as bad"
    )


def test_make_tracks_warns_when_no_id_is_detected():
    frame = make_fix_frame().iloc[:60].drop(columns="animal")

    with pytest.warns(UserWarning, match="all rows form one track"):
        tm.make_tracks(frame)


def test_make_tracks_makes_one_track_without_warning_when_ids_is_empty_text():
    assert tm.make_tracks(make_fix_frame().iloc[:60], ids="").object_ids.tolist() == [1]


def test_make_tracks_ignores_detected_speed_that_fits_no_unit():
    assert tm.make_tracks(make_fix_frame().assign(speed=5000.0)).reported_speed_mps is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ids": "mmsi"}, "no column 'mmsi'. Set `ids` to one of: animal, timestamp"),
        ({"ids": [1, 2]}, "`ids` and `frame` differ in length"),
        ({"ids": "animal", "speed": "animal"}, "`speed`"),
        ({"space": "plane"}, "`space`"),
    ],
)
def test_make_tracks_names_invalid_argument(arguments, message):
    with pytest.raises(tm.TrackMinerError, match=message):
        tm.make_tracks(make_fix_frame(), **arguments)


@pytest.mark.parametrize("arguments", [("ships.csv",), ("id", "time", "lon", "lat"), ({"x": [1]},)])
def test_make_tracks_rejects_arguments_that_are_neither_frame_nor_columns(arguments):
    with pytest.raises(tm.TrackMinerError, match="needs a pandas DataFrame"):
        tm.make_tracks(*arguments)
