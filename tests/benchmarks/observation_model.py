"""Section `gaps`: the cost of the observation model, and how totals change under poorer feeds.

Each experiment imposes one degradation on a densely sampled real data set, and compares the totals of
Describe tracks with those of the unchanged data.
"""

import time

import numpy as np

from support.degradation import DEGRADATIONS, compute_totals
from support.tracks import load_dataset_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.sampling.observation import classify_steps
from trackminer.algorithms.sampling.outages import find_outages

from .harness import print_header, print_row, run_experiments

_DATASET_NAMES = ("harbour", "buses", "halifax", "herd", "trucks", "flights")


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    run_experiments([evaluate_invariance, measure_model_cost], options)


def evaluate_invariance(_options):
    """Print each total as a fraction of the dense total, and what the output says is unknown."""
    print_header(
        *("data set", "degradation", "stationary time", "stays", "distance"),
        *("time in gaps", "distance in gaps", "verdict on stays", "verdict on routes"),
    )
    for name in _DATASET_NAMES:
        tracks = load_dataset_tracks(name)
        dense = compute_totals(tracks)
        for degradation, degrade in DEGRADATIONS.items():
            totals = compute_totals(degrade(tracks, np.random.default_rng(0)))
            fractions = (
                totals.stay_s / max(dense.stay_s, 1),
                totals.n_stays / max(dense.n_stays, 1),
                totals.distance_m / dense.distance_m,
                totals.unobserved_s / totals.record_s,
                totals.gap_distance_m / totals.distance_m,
            )
            cells = [f"{fraction:.0%}" for fraction in fractions]
            print_row(name, degradation, *cells, totals.stays_verdict, totals.routes_verdict)


def measure_model_cost(_options):
    """Print the CPU time per million fixes of classifying steps, and of finding outages."""
    print_header(
        "data set", "with the derived defaults, s", "classification alone, s", "outages, s"
    )
    for name in (*_DATASET_NAMES, "fishing"):
        durations_s = []
        for _ in range(3):
            tracks = load_dataset_tracks(name)
            start_time = time.process_time()
            tm.StayRule().resolve_defaults(tracks)
            times = [start_time, time.process_time()]
            for function in (classify_steps, find_outages):
                function(tracks)
                times.append(time.process_time())
            durations_s.append([times[2] - times[0], *np.diff(times)[1:]])
        print_row(name, *(1e6 * np.min(durations_s, axis=0) / tracks.n_fixes).tolist())
