"""Section `states`: the accuracy and the speed of movement states, with and without labels."""

import time

import numpy as np

from support import states
from support.tracks import load_dataset_columns, load_dataset_tracks
from trackminer import algorithms as tm

from .harness import print_header, print_row, run_experiments

_PUBLISHED_ELK_STEPS_KM = (0.355, 3.36)
"""The mean daily steps in the guide of the R package moveHMM, whose model has a covariate."""
_SEED_COUNT = 10


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    run_experiments(
        [compare_elk_steps, evaluate_hidden_states, evaluate_labels, measure_speed], options
    )


def compare_elk_steps(_options):
    """Print the mean steps of two states beside the published ones."""
    print_header("elk", "slow, km", "fast, km")
    print_row("published", *_PUBLISHED_ELK_STEPS_KM)
    for name, screen in (("defaults", True), ("no outlier removal", False)):
        model = tm.StateModel(n_states=2).fit(load_dataset_tracks("elk", screen=screen))
        print_row(name, *(model.distributions["mean_step_m"] / 1000).tolist())


def evaluate_hidden_states(_options):
    """Print the fraction of simulated hidden states that are recovered."""
    print_header("states", "fixes retained", "mean recovered", "minimum")
    for distributions in (states.TWO_STATES, states.THREE_STATES):
        for retained_fraction in (1, 0.7):
            accuracies = []
            for seed in range(_SEED_COUNT):
                tracks, expected = states.simulate_markov_walks(
                    distributions, 4, 500, seed, retained_fraction, screen=True
                )
                prediction = tm.StateModel(n_states=len(distributions)).fit(tracks).predict()
                is_correct = prediction.assignment.fix_state_index == expected[tracks.row]
                accuracies.append(is_correct.mean())
            fractions = (retained_fraction, np.mean(accuracies), min(accuracies))
            print_row(len(distributions), *(f"{fraction:.1%}" for fraction in fractions))


def evaluate_labels(_options):
    """Print the accuracy with each object held out in turn."""
    print_header(
        "data", "accuracy", "majority class", "mean by object", "worst object", "windows, min"
    )
    loaders = {
        "travel modes, simulated": lambda: states.simulate_travel_modes(seed=1),
        "working time, simulated": lambda: states.simulate_working_time(seed=1),
        "trawlers, simulated": lambda: states.simulate_trawlers(seed=1),
        "fishing": lambda: (
            load_dataset_tracks("fishing"),
            load_dataset_columns("fishing")["label"],
        ),
    }
    for name, load_data in loaders.items():
        tracks, labels = load_data()
        model = tm.StateModel().fit(tracks, labels=labels)
        evaluation = model.evaluate()
        by_object = evaluation.table["accuracy"]
        fractions = (
            evaluation.accuracy,
            evaluation.majority_accuracy,
            by_object.mean(),
            by_object.min(),
        )
        windows_min = model.estimator.feature_settings.windows_s / 60
        window_range = f"{windows_min[0]:,.1f} to {windows_min[-1]:,.0f}"
        print_row(name, *(f"{fraction:.1%}" for fraction in fractions), window_range)


def measure_speed(_options):
    """Print the CPU time for a million fixes, none of which thinning removes."""
    print_header("labels", "fit, s", "predict, s", "three tables, s")
    for has_labels in (False, True):
        tracks, labels = states.simulate_markov_walks(states.THREE_STATES, 1000, 1000)
        times = [time.process_time()]
        model = tm.StateModel().fit(tracks, labels=labels if has_labels else None)
        times.append(time.process_time())
        prediction = model.predict(tracks)
        times.append(time.process_time())
        _ = (prediction.table, prediction.segments.geometry, prediction.budget)
        times.append(time.process_time())
        print_row("all fixes" if has_labels else "none", *np.diff(times).tolist())
