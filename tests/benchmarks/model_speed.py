"""Section `models`: the time to fit, update, load and query each model, for a million fixes.

The input is a simulated fleet over 32 days. Days 0 to 30 are the training data. The queries are current
tracks: recent fixes of vehicles that are moving on day 31.
"""

import re
from collections.abc import Callable

import numpy as np

from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import DAY_S
from trackminer.plugin.standalone import start

from .fleet_data import CACHE_DIRECTORY, simulate_fleet, write_points
from .harness import measure_time, print_header, print_row

_MODEL_FACTORIES: dict[str, Callable] = {
    "RouteModel": lambda: tm.RouteModel(horizon=600),
    "RouteModel, ps-tree": lambda: tm.RouteModel("ps-tree", horizon=600),
    "NextPlaceModel": tm.NextPlaceModel,
    "NextPlaceModel, lp-mt": lambda: tm.NextPlaceModel("lp-mt"),
    "RoutineModel": tm.RoutineModel,
    "BehaviourModel": tm.BehaviourModel,
    "WatchModel": tm.WatchModel,
}
_MODEL_PATH = CACHE_DIRECTORY / "model.tmm"
_N_FIXES_PER_DAY = 720
_N_STEPS_PER_CURRENT_TRACK = 60
_MIN_MOVING_STEP_M = 200
"""A vehicle is moving at a fix if the distance to its next fix exceeds this."""
_N_TOOL_QUERIES = 100


class _FleetDays:
    """A simulated fleet, from which tracks are built by day. They are always new, so have no cache."""

    def __init__(self):
        self._columns = simulate_fleet("mixed", 1_060_000, n_fixes_per_object=32 * _N_FIXES_PER_DAY)
        time = self._columns[1]
        self._day_index = (time - time.min()) // DAY_S

    def make_tracks(self, start_day, stop_day):
        """Return the tracks of the days from `start_day` up to but excluding `stop_day`."""
        is_selected = (self._day_index >= start_day) & (self._day_index < stop_day)
        return tm.make_tracks(*(column[is_selected] for column in self._columns))

    def sample_current_tracks(self, n_tracks):
        """Return `n_tracks` random sections of day 31 that end while the vehicle is moving."""
        tracks = self.make_tracks(31, 32)
        index_in_track = np.arange(tracks.n_fixes) - tracks.first_fix_index[tracks.track]
        is_candidate = (tracks.step_m > _MIN_MOVING_STEP_M) & (
            index_in_track > _N_STEPS_PER_CURRENT_TRACK
        )
        last_fix_index = np.random.default_rng(0).choice(np.flatnonzero(is_candidate), n_tracks)
        return tracks.select_fix_ranges(
            last_fix_index - _N_STEPS_PER_CURRENT_TRACK, last_fix_index + 1
        )


def run_section(options):
    """Print the times of the models that match `options.only`, and of two tools that load a model."""
    fleet = _FleetDays()
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    print_header(
        "model",
        "fit 31 days, s",
        "update 30 days with 1, s",
        "ratio of update to fit",
        "load, s",
        "load and predict, s",
        "predict 1 track, ms",
        "predict 1,000 tracks, s",
        "file size, MB",
    )
    for model_name, create_model in _MODEL_FACTORIES.items():
        if re.search(options.only, model_name):
            print_row(model_name, *_measure_model(create_model, fleet))

    print_header("tool, with a saved model", f"predict {_N_TOOL_QUERIES} tracks, s")
    current_path = CACHE_DIRECTORY / "current.gpkg"
    current = fleet.sample_current_tracks(_N_TOOL_QUERIES)
    write_points(current_path, current.track, current.time, current.x, current.y)
    for model_name, tool_id in (
        ("RouteModel", "predictroute"),
        ("NextPlaceModel", "predictnextplace"),
    ):
        _MODEL_FACTORIES[model_name]().fit(fleet.make_tracks(0, 31)).save(_MODEL_PATH)
        print_row(tool_id, _measure_prediction_tool(tool_id, current_path))


def _measure_model(create_model, fleet):
    """Return the cells of one model's row.

    The times to fit and to update include one prediction, because a model may defer work until then.
    """
    create_model().fit(fleet.make_tracks(0, 1))  # warm-up, so that no import is timed
    training_tracks = fleet.make_tracks(0, 31)
    single_track = fleet.sample_current_tracks(1)
    last_day_tracks = fleet.make_tracks(30, 31)
    fit_s, _ = measure_time(
        lambda: _predict_table(create_model().fit(training_tracks), single_track)
    )

    model = create_model().fit(fleet.make_tracks(0, 30))
    _predict_table(model, single_track)
    update_s, _ = measure_time(lambda: _predict_table(model.update(last_day_tracks), single_track))

    model.save(_MODEL_PATH)
    load_s, _ = measure_time(lambda: tm.load(_MODEL_PATH))
    load_and_predict_s, _ = measure_time(lambda: _predict_table(tm.load(_MODEL_PATH), single_track))

    batch = fleet.sample_current_tracks(1000)
    batch_s, _ = measure_time(lambda: _predict_table(model, batch))
    single_durations_s = [
        measure_time(lambda index=index: _predict_table(model, batch.select([index])))[0]
        for index in range(50)
    ]
    return (
        fit_s,
        update_s,
        update_s / fit_s,
        load_s,
        load_and_predict_s,
        1000 * float(np.median(single_durations_s)),
        batch_s,
        _MODEL_PATH.stat().st_size / 1e6,
    )


def _predict_table(model, current_tracks):
    """Return the table of `model`'s predictions for `current_tracks`, which are trips in progress."""
    keywords = {"unfinished": True} if isinstance(model, tm.BehaviourModel) else {}
    return model.predict(current_tracks, **keywords).table


def _measure_prediction_tool(tool_id, current_path):
    """Return the seconds that `tool_id` takes to load the saved model and predict `current_path`."""
    start()
    import processing

    parameters = {
        "MODEL": str(_MODEL_PATH),
        "CURRENT": str(current_path),
        "ID_FIELD": "id",
        "TIME_FIELD": "time",
        "OUTPUT": "memory:",
    }
    elapsed_s, results = measure_time(
        lambda: processing.run(f"trackminer:{tool_id}", parameters), n_runs=2
    )
    assert results["NUM_PREDICTED"] == _N_TOOL_QUERIES
    return elapsed_s
