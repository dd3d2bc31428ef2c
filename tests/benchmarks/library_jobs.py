"""Jobs that use third-party libraries as their users would. This script runs in the libraries' venv.

Usage: `python library_jobs.py JOB_NAME JSON_ARGUMENTS`. It prints the time in seconds and the result as JSON.

Each `prepare_*` function does a job's untimed set-up, including its imports, and returns the function to
time. `points_path` is a GeoPackage of points with the fields `id` and `time`.
"""

import gzip
import json
import runpy
import sys
import time
import warnings
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

_N_TIMED_RUNS = 2
"""A job's time is the minimum over this many runs, as TrackMiner's is."""
_UNTIMED_JOB_NAMES = ("stay_grid_search", "anomaly_injection", "matrix_clustering")
"""The jobs that run only once, because their time is not reported."""


def _read_points(points_path):
    """Return the fixes as a GeoDataFrame."""
    import geopandas

    return geopandas.read_file(points_path, use_arrow=True)


def _read_trajectory_collection(points_path):
    """Return the objects as projected MovingPandas trajectories."""
    import movingpandas as mpd

    points = _read_points(points_path)
    return mpd.TrajectoryCollection(points.to_crs(points.estimate_utm_crs()), "id", t="time")


def prepare_movingpandas_trips(points_path):
    """Return a job that reads the points, splits them at gaps and stays, and counts the trips."""
    import movingpandas as mpd

    def count_trips():
        tracks = _read_trajectory_collection(points_path)
        tracks = mpd.ObservationGapSplitter(tracks).split(gap=timedelta(minutes=20))
        trips = mpd.StopSplitter(tracks).split(max_diameter=300, min_duration=timedelta(minutes=5))
        return len(trips.to_traj_gdf()) if len(trips) else 0

    return count_trips


def prepare_movingpandas_stays(points_path, diameter_m):
    """Return a job that reads the points, and counts the stays within `diameter_m`."""
    import movingpandas as mpd

    def count_stays():
        tracks = _read_trajectory_collection(points_path)
        detector = mpd.TrajectoryStopDetector(tracks, n_processes=2)
        return len(
            detector.get_stop_points(max_diameter=diameter_m, min_duration=timedelta(minutes=5))
        )

    return count_stays


def prepare_movingpandas_operation(points_path, operation_name, clip_ring):
    """Return a job that smooths, simplifies or clips trajectories that are already built.

    `clip_ring` holds the (longitude, latitude) vertices of the polygon to clip to.
    """
    import geopandas
    import movingpandas as mpd
    import shapely

    tracks = _read_trajectory_collection(points_path)
    clip_area = geopandas.GeoSeries([shapely.Polygon(clip_ring)], crs=4326).to_crs(
        tracks.get_crs()
    )[0]
    operations = {
        "smooth": lambda: mpd.KalmanSmootherCV(tracks).smooth(
            process_noise_std=0.5, measurement_noise_std=10
        ),
        "simplify": lambda: mpd.TopDownTimeRatioGeneralizer(tracks).generalize(tolerance=25),
        "clip": lambda: tracks.clip(clip_area),
    }
    return lambda: len(operations[operation_name]())


def prepare_trackintel_places(points_path, radius_m):
    """Return a job that reads the points, detects stays, groups them into places and counts the stays."""
    import trackintel

    def detect_stays_and_places():
        fixes = trackintel.io.read_positionfixes_gpd(
            _read_points(points_path), tracked_at="time", user_id="id"
        )
        _, stays = fixes.generate_staypoints(
            dist_threshold=radius_m,
            time_threshold=5,
            gap_threshold=1440,
            include_last=True,
            n_jobs=2,
        )
        stays.generate_locations(epsilon=radius_m, agg_level="dataset")
        return len(stays)

    return detect_stays_and_places


def prepare_stay_grid_search(library_name, fixes_path, settings):
    """Return a job that lists, for each setting, the stays as (object id, start time, end time).

    `library_name` is "trackintel" or "movingpandas". `fixes_path` is a .npy file with rows of (object id,
    Unix time, longitude, latitude). `settings` holds pairs of (distance in metres, duration in minutes).
    """
    import geopandas
    import movingpandas as mpd
    import pandas
    import trackintel

    object_ids, unix_times, lon, lat = np.load(fixes_path).T
    columns = {
        "id": object_ids.astype(int),
        "time": pandas.to_datetime(unix_times, unit="s", utc=True),
    }
    points = geopandas.GeoDataFrame(columns, geometry=geopandas.points_from_xy(lon, lat), crs=4326)

    def detect_with_trackintel(distance_m, duration_minutes):
        fixes = trackintel.io.read_positionfixes_gpd(points, tracked_at="time", user_id="id")
        _, stays = fixes.generate_staypoints(
            dist_threshold=distance_m,
            time_threshold=duration_minutes,
            gap_threshold=1440,
            include_last=True,
        )
        return zip(stays.user_id, stays.started_at, stays.finished_at, strict=True)

    def detect_with_movingpandas(distance_m, duration_minutes):
        # MovingPandas is many times faster in a projected CRS.
        projected_points = points.to_crs("+proj=aeqd +lat_0=30 +lon_0=124")
        tracks = mpd.TrajectoryCollection(projected_points, "id", t="time")
        stays = mpd.TrajectoryStopDetector(tracks, n_processes=2).get_stop_points(
            max_diameter=distance_m, min_duration=timedelta(minutes=duration_minutes)
        )
        return zip(stays.traj_id, stays.start_time, stays.end_time, strict=True)

    detect_stays = (
        detect_with_trackintel if library_name == "trackintel" else detect_with_movingpandas
    )
    return lambda: [
        [
            (int(object_id), start_time.timestamp(), end_time.timestamp())
            for object_id, start_time, end_time in detect_stays(*setting)
        ]
        for setting in settings
    ]


def prepare_anomaly_injection(script_path, csv_path, trip_column, n_seeds, output_directory):
    """Return a job that writes `training-SEED.npz` and `test-SEED.npz` to `output_directory`.

    `script_path` comes with the data sets. Its function `plant` splits the trips in `csv_path`, and injects
    labelled anomalies into the test part. The job is not a comparison: it runs here to have pandas.
    """
    import pandas

    def write_splits():
        inject_anomalies = runpy.run_path(script_path)["plant"]
        fixes = pandas.read_csv(csv_path, parse_dates=["time"])
        for seed in range(n_seeds):
            splits = inject_anomalies(fixes, trip_column, seed)
            for split_name, split in zip(("training", "test"), splits, strict=True):
                split = split.assign(time=split.time.dt.tz_localize(None))
                columns = {name: split[name].to_numpy() for name in ("id", "time", "lon", "lat")}
                # The training data has no labels, so its ids serve as placeholders.
                labels = split.get("label", split.id).to_numpy(dtype=str)
                np.savez(Path(output_directory, f"{split_name}-{seed}"), **columns, label=labels)

    return write_splits


def prepare_pandas_routine(points_path):
    """Return a job that finds each object's most frequent k-means region in each slot of the day."""
    import pandas
    from sklearn.cluster import KMeans

    def count_routine_rows():
        points = _read_points(points_path)
        coordinates = points.get_coordinates()
        kmeans = KMeans(8, n_init=1, random_state=0).fit(coordinates.drop_duplicates())
        points["region"] = kmeans.predict(coordinates)
        hours = points["time"].dt.tz_convert("UTC").dt.hour
        points["slot"] = pandas.cut(hours, [0, 6, 9, 12, 14, 18, 24], right=False)
        fix_counts = points.groupby(["id", "slot", "region"], observed=True).size()
        return len(fix_counts.groupby(level=[0, 1], observed=True).idxmax())

    return count_routine_rows


def prepare_prefixspan(database_path, min_count):
    """Return a job that counts the patterns that occur in at least `min_count` sequences.

    `database_path` is a gzipped text file with one sequence of integers on each line.
    """
    from prefixspan import PrefixSpan

    with gzip.open(database_path, "rt") as file:
        sequences = [list(map(int, line.split())) for line in file]
    return lambda: len(PrefixSpan(sequences).frequent(min_count))


def prepare_tracktable_prediction(trips_path, horizon_minutes):
    """Return a job that predicts the position of each current trip. Training is not timed.

    `trips_path` is a .npz file. Its arrays `training` and `current` have rows of (Unix time, longitude,
    latitude), and `training_offsets` and `current_offsets` hold the boundaries of their trips.
    """
    from tracktable.applications import prediction
    from tracktable.domain.terrestrial import Trajectory, TrajectoryPoint, TrajectoryWriter

    arrays = np.load(trips_path)

    def iter_trajectories(array_name):
        trips = np.split(arrays[array_name], arrays[f"{array_name}_offsets"][1:-1])
        for trip_index, rows in enumerate(trips):
            points = []
            for unix_time, lon, lat in rows:
                point = TrajectoryPoint(lon, lat)
                point.object_id = str(trip_index)
                point.timestamp = datetime.fromtimestamp(unix_time, UTC)
                points.append(point)
            yield Trajectory.from_position_list(points)

    training_path = Path(trips_path).with_suffix(".traj")
    with training_path.open("wb") as file:
        TrajectoryWriter(file).write(list(iter_trajectories("training")))
    model = prediction.process_historical_trajectories(str(training_path), quiet=True)
    current_trips = list(iter_trajectories("current"))
    return lambda: len(
        [prediction.predict_location(trip, model, horizon_minutes) for trip in current_trips]
    )


def prepare_hdbscan(tracks_path):
    """Return a job that resamples each track to 20 points, and counts their HDBSCAN clusters.

    `tracks_path` is a .npz file with the planar coordinates `xy` and the tracks' boundaries `offsets`.
    """
    from sklearn.cluster import HDBSCAN

    def to_feature_vector(xy):
        sample_index = np.linspace(0, len(xy) - 1, 20)
        fix_index = np.arange(len(xy))
        return np.concatenate([np.interp(sample_index, fix_index, values) for values in xy.T])

    def count_clusters():
        arrays = np.load(tracks_path)
        vectors = [to_feature_vector(xy) for xy in np.split(arrays["xy"], arrays["offsets"][1:-1])]
        return int(HDBSCAN(copy=True).fit(vectors).labels_.max()) + 1

    return count_clusters


def prepare_matrix_clustering(matrix_path, n_clusters):
    """Return a job that gives the k-medoids and DBSCAN labels for the distances in `matrix_path`.

    DBSCAN's radius is derived from the distance to the fifth neighbor, which TrackMiner's method also uses.
    """
    import kmedoids
    from sklearn.cluster import DBSCAN

    distances = np.load(matrix_path)
    radius = 3 * np.median(np.sort(distances, axis=1)[:, 5])
    dbscan = DBSCAN(radius, min_samples=6, metric="precomputed")
    return lambda: {
        "k-medoids": kmedoids.fasterpam(distances, n_clusters, random_state=0).labels.tolist(),
        "dbscan": dbscan.fit(distances).labels_.tolist(),
    }


_JOB_FACTORIES: dict[str, Callable] = {
    "movingpandas_trips": prepare_movingpandas_trips,
    "movingpandas_stays": prepare_movingpandas_stays,
    "movingpandas_operation": prepare_movingpandas_operation,
    "trackintel_places": prepare_trackintel_places,
    "stay_grid_search": prepare_stay_grid_search,
    "anomaly_injection": prepare_anomaly_injection,
    "pandas_routine": prepare_pandas_routine,
    "prefixspan": prepare_prefixspan,
    "tracktable_prediction": prepare_tracktable_prediction,
    "hdbscan": prepare_hdbscan,
    "matrix_clustering": prepare_matrix_clustering,
}


def measure_job(job_name, arguments):
    """Prepare the job `job_name` with `arguments`, and return its minimum time and its result."""
    run_job = _JOB_FACTORIES[job_name](*arguments)
    min_elapsed_s = np.inf
    for _ in range(1 if job_name in _UNTIMED_JOB_NAMES else _N_TIMED_RUNS):
        start_time = time.perf_counter()
        result = run_job()
        min_elapsed_s = min(min_elapsed_s, time.perf_counter() - start_time)
    return min_elapsed_s, result


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(measure_job(sys.argv[1], json.loads(sys.argv[2]))))
