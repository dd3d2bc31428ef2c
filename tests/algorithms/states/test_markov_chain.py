"""The forward-backward scan, against an enumeration of all state sequences."""

import itertools

import numpy as np
import pytest

from trackminer.algorithms.states import markov_chain
from trackminer.algorithms.states.markov_chain import MarkovChain


def enumerate_posterior(chain, log_likelihoods, reset_probabilities):
    """Return the state probabilities, the transition counts and the log-likelihood."""
    n_states, n_observations = log_likelihoods.shape
    probabilities = np.zeros((n_states, n_observations))
    transition_counts = np.zeros((n_states, n_states))
    columns = np.arange(n_observations)
    for states in map(np.array, itertools.product(range(n_states), repeat=n_observations)):
        pairs = (np.roll(states, 1), states)
        transitions = (1 - reset_probabilities) * chain.transition_matrix[pairs]
        priors = transitions + reset_probabilities * chain.initial_probabilities[states]
        weight = priors.prod() * np.exp(log_likelihoods[states, columns].sum())
        probabilities[states, columns] += weight
        np.add.at(transition_counts, pairs, weight * transitions / priors)
    total = probabilities[:, 0].sum()
    return probabilities / total, transition_counts / total, np.log(total)


@pytest.mark.parametrize("chunk_size", [1, 4, 100])
@pytest.mark.parametrize(("n_states", "n_observations"), [(2, 1), (2, 7), (3, 5)])
def test_compute_posterior_equals_enumeration(n_states, n_observations, chunk_size, monkeypatch):
    monkeypatch.setattr(markov_chain, "_MAX_CHUNK_ELEMENTS", chunk_size * n_states**2)
    rng = np.random.default_rng(n_observations)
    rows = rng.dirichlet(np.ones(n_states), n_states + 1)
    chain = MarkovChain(rows[0], rows[1:])
    log_likelihoods = rng.normal(0, 2, (n_states, n_observations))
    reset_probabilities = np.array([1, 0, 0.3, 1, 0, 0, 0.5])[:n_observations]
    expected = enumerate_posterior(chain, log_likelihoods, reset_probabilities)

    posterior = chain.compute_posterior(log_likelihoods, reset_probabilities)

    assert posterior.probabilities == pytest.approx(expected[0])
    assert posterior.transition_counts == pytest.approx(expected[1])
    assert posterior.log_likelihood == pytest.approx(expected[2])


def test_compute_posterior_does_not_underflow_when_evidence_contradicts_transitions():
    states = np.arange(5000) % 2
    chain = MarkovChain(np.array([0.5, 0.5]), np.eye(2))

    posterior = chain.compute_posterior(-1e4 * (1 - np.eye(2)[:, states]), np.full(5000, 1e-6))

    assert posterior.probabilities[1] == pytest.approx(states)
