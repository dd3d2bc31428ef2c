"""The text and HTML summaries of tracks, tables, results and models."""

import numpy as np

from trackminer import algorithms as tm


def make_two_fixes(object_id="tug"):
    return tm.make_tracks([object_id] * 2, [0, 60], [10, 10.01], [50, 50])


def test_tracks_repr_has_counts_first_fixes_and_extent():
    assert repr(make_two_fixes()).splitlines() == [
        "Tracks: 1 object, 2 fixes",
        "  object_id                 time    lon  lat",
        "        tug  1970-01-01 00:00:00     10   50",
        "        tug  1970-01-01 00:01:00  10.01   50",
        "  objects: tug",
        "  time: 1970-01-01 00:00:00 to 1970-01-01 00:01:00 UTC",
        "  lon: 10 to 10.01",
        "  lat: 50 to 50",
    ]


def test_tracks_repr_has_only_counts_when_empty():
    assert repr(make_two_fixes()[:0]) == "Tracks: 0 objects, 0 fixes"


def test_table_repr_is_short_for_many_long_columns():
    table = tm.Table({f"column_{index}": np.full(50, "x" * 500) for index in range(50)})

    lines = repr(table).splitlines()

    assert lines[0] == "Table: 50 rows"
    assert len(lines) <= 11
    assert max(map(len, lines)) <= 100


def test_repr_html_escapes_ids():
    text = make_two_fixes("<script>")._repr_html_()

    assert "<script>" not in text
    assert "&lt;script&gt;" in text


def test_result_repr_names_other_tables_and_settings():
    text = repr(tm.detect_stays(make_two_fixes(), radius=150))

    assert "tables: visits, places" in text
    assert "StayRule(radius=150," in text


def test_model_repr_html_states_size_of_training_data():
    model = tm.RoutineModel()
    assert "not fitted" in model._repr_html_()

    assert "fitted to 2 fixes" in model.fit(make_two_fixes())._repr_html_()
