"""Section `ranges`: home ranges against published areas, simulated truth and later fixes.

OU and OUF are the Ornstein-Uhlenbeck process and its foraging variant. The crossings of a track are
its duration divided by the timescale of its position.
"""

import time

import numpy as np

from support.ranges import (
    HOUR_S,
    compute_normal_area_km2,
    make_irregular_times,
    make_path_tracks,
    simulate_positions,
)
from support.tracks import load_dataset_tracks
from trackminer import algorithms as tm

from .harness import print_header, print_row, run_experiments

_PUBLISHED_AREAS_KM2 = {"Cilla": "403 (240 to 609)", "Pepper": "761 (432 to 1,182)"}
"""The 95% areas in the vignettes of the R package ctmm. Cilla's is that of the fitted OUF model."""
_SIGMA_M = 1000
_N_RUNS = 400
_N_FIXES = 600


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    experiments = [compare_published_areas, measure_coverage, evaluate_later_half, measure_speed]
    run_experiments(experiments, options)


def compare_published_areas(_options):
    """Print the 95% areas of two buffalo beside the published ones."""
    print_header("animal", "published, km2", "area", "low", "high", "effective sample size")
    table = tm.home_ranges(load_dataset_tracks("buffalo"), tm.RangeSettings(levels=[0.95])).table
    for name, published in _PUBLISHED_AREAS_KM2.items():
        row = table["object_id"].tolist().index(name)
        columns = ("area_km2", "area_low_km2", "area_high_km2", "effective_sample_size")
        print_row(name, published, *(float(table[column][row]) for column in columns))


def measure_coverage(_options):
    """Print how often the interval contains the true area, for irregularly sampled simulations."""
    print_header(
        *("process", "crossings", "error, m", "resident"),
        *("coverage at 50%", "coverage at 95%", "mean 95% area / truth"),
    )
    rng = np.random.default_rng(0)
    fix_time = make_irregular_times(rng, _N_FIXES)
    for velocity_time_s in (0, HOUR_S):
        for crossings, error_m in ((0.001, 0), (10, 0), (20, 15), (50, 300), (200, 0)):
            timescales_s = (fix_time[-1] / crossings, velocity_time_s)
            paths = simulate_positions(
                rng, fix_time, (1500, _SIGMA_M**2 / 1500), *timescales_s, _N_RUNS
            )
            paths += rng.normal(0, error_m, paths.shape)
            table = tm.home_ranges(make_path_tracks(*paths, time=fix_time)).table
            true_km2 = compute_normal_area_km2(_SIGMA_M, table["level"])
            is_covered = (table["area_low_km2"] <= true_km2) & (true_km2 <= table["area_high_km2"])
            is_resident = table["is_resident"][::2]
            coverages = is_covered.reshape(-1, 2)[is_resident].mean(axis=0)
            print_row(
                "OUF" if velocity_time_s else "OU",
                crossings,
                error_m,
                *(f"{fraction:.1%}" for fraction in (is_resident.mean(), *coverages)),
                float(np.nanmean((table["area_km2"] / true_km2)[1::2])),
            )


def evaluate_later_half(_options):
    """Print the fraction of each animal's later fixes that lie in the 95% range of its earlier ones."""
    print_header("method", "animals with a range", "median", "lower quartile")
    datasets = [load_dataset_tracks(name) for name in ("buffalo", "caribou", "predators")]
    for method in tm.RangeSettings.setting("method").options:
        fractions = []
        for tracks in datasets:
            is_earlier = tracks.time <= ((tracks.start_time + tracks.end_time) / 2)[tracks.track]
            ranges = tm.home_ranges(
                tracks.filter_fixes(is_earlier), tm.RangeSettings(method, [0.95])
            )
            for index in np.flatnonzero(ranges.area_m2):
                points = tracks.points[~is_earlier & (tracks.track == index)]
                fractions.append(_compute_inside_fraction(ranges, index, points))
        print_row(
            method,
            len(fractions),
            *(f"{value:.1%}" for value in np.quantile(fractions, [0.5, 0.25])),
        )


def _compute_inside_fraction(ranges, index, points):
    """Return the fraction of `points` that lie in the range `index`, by the even-odd rule."""
    rings = ranges.rings.select_rings(np.flatnonzero(ranges.rings.range_index == index))
    xy = ranges.subjects.projections.project_points(points, np.full(len(points), index))
    start_x, start_y = (rings.xy - xy[:, None]).T
    end_x, end_y = (rings.xy[rings.next_vertex_index] - xy[:, None]).T
    is_crossed = (start_y > 0) != (end_y > 0)
    is_crossed &= (start_x * end_y > start_y * end_x) == (end_y > start_y)
    return (is_crossed.sum(axis=0) % 2).mean()


def measure_speed(_options):
    """Print the CPU time of the default method for a million fixes of simulated animals."""
    print_header("animals", "fixes of each", "CPU time, s")
    rng = np.random.default_rng(0)
    for n_fixes in (100, 500, 2000):
        fix_time = make_irregular_times(rng, n_fixes)
        paths = simulate_positions(rng, fix_time, _SIGMA_M, 12 * HOUR_S, HOUR_S, 10**6 // n_fixes)
        tracks = make_path_tracks(*paths + rng.normal(0, 10, paths.shape), time=fix_time)
        start_time = time.process_time()
        n_ranges = len(tm.home_ranges(tracks).table)
        print_row(n_ranges // 2, n_fixes, time.process_time() - start_time)
