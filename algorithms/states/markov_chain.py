"""The forward-backward algorithm of a hidden Markov model, as a parallel prefix scan.

Both recursions are products of one matrix for each observation. The product is associative, so it is
evaluated as a binary tree, with one array operation for each level of the tree.

Independent sequences are concatenated. At a *reset*, the state is drawn from the initial
distribution, whatever the previous state was.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.types import FloatArray
from ..progress import ProgressCallback, create_subprogress, discard_progress, iter_slices

_MAX_CHUNK_ELEMENTS = 500_000
"""The maximum number of matrix elements in memory at a time."""
_MIN_RELATIVE_LOG_LIKELIHOOD = -200.0
"""The lower bound of a state's log-likelihood relative to the best state's. It prevents underflow."""


@dataclass(frozen=True)
class Posterior:
    """The result of `MarkovChain.compute_posterior`."""

    probabilities: FloatArray
    """Shape (n_states, n_observations): the probability of each state, given all observations."""
    transition_counts: FloatArray
    """Shape (n_states, n_states): the expected number of transitions that are not resets."""
    log_likelihood: float
    """The log-likelihood of all observations."""


@dataclass(frozen=True)
class MarkovChain:
    """The distribution of a sequence of hidden states."""

    initial_probabilities: FloatArray
    """Shape (n_states,): the distribution of the first state, and of the state after a reset."""
    transition_matrix: FloatArray
    """Shape (n_states, n_states): the probability of each column's state after each row's state."""

    def compute_posterior(
        self,
        log_likelihoods: FloatArray,
        reset_probabilities: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> Posterior:
        """Return the distribution of the states, given the observations.

        Parameters
        ----------
        log_likelihoods : array of shape (n_states, n_observations)
            The log-likelihood of each observation in each state.
        reset_probabilities : array of shape (n_observations,)
            The probability of a reset before each observation: 1 at the start of a sequence.
        progress : callable, optional
            Receives the completed fraction.
        """
        n_states, n_observations = log_likelihoods.shape
        max_log_likelihood = log_likelihoods.max(axis=0)
        likelihoods = np.exp(
            np.maximum(log_likelihoods - max_log_likelihood, _MIN_RELATIVE_LOG_LIKELIHOOD)
        )

        def build_matrices(chunk: slice) -> FloatArray:
            difference = self.initial_probabilities - self.transition_matrix
            matrices = difference[..., None] * reset_probabilities[chunk]
            matrices += self.transition_matrix[..., None]
            matrices *= likelihoods[:, chunk]
            return matrices

        chunk_size = _MAX_CHUNK_ELEMENTS // n_states**2
        chunks = list(iter_slices(n_observations, chunk_size))
        # The backward message at the end of each chunk, from the last chunk to the first.
        end_messages: list[FloatArray] = [np.ones(n_states)]
        for chunk in chunks[:0:-1]:
            progress(0.4 * len(end_messages) / len(chunks))
            product = build_matrices(chunk)
            while product.shape[-1] > 1:
                product = _multiply_pairs(product)
            end_messages.append(_normalize_messages(product[..., 0] @ end_messages[-1]))

        probabilities = np.empty_like(likelihoods)
        pair_weights = np.zeros((n_states, n_states))
        log_likelihood = max_log_likelihood.sum()
        start_message = self.initial_probabilities
        for chunk in iter_slices(n_observations, chunk_size, create_subprogress(progress, 0.4, 1)):
            matrices = build_matrices(chunk)
            forward, backward = _propagate_messages(matrices, start_message, end_messages.pop())
            filtered = np.einsum("in,ijn->jn", forward, matrices)
            smoothed = filtered * backward
            normalizer = smoothed.sum(axis=0)
            probabilities[:, chunk] = smoothed / normalizer
            forward *= (1 - reset_probabilities[chunk]) / normalizer
            pair_weights += forward @ (likelihoods[:, chunk] * backward).T
            log_likelihood += np.log(filtered.sum(axis=0)).sum()
            start_message = _normalize_messages(filtered[:, -1])
        return Posterior(
            probabilities, pair_weights * self.transition_matrix, float(log_likelihood)
        )


def _normalize_messages(vectors: FloatArray) -> FloatArray:
    """Return `vectors` scaled to a sum of 1 along the first axis."""
    return vectors / vectors.sum(axis=0)


def _multiply_pairs(matrices: FloatArray) -> FloatArray:
    """Return the rescaled products of consecutive pairs along the last axis of `matrices`.

    An unpaired last matrix is appended unchanged.
    """
    products = np.einsum("ijn,jkn->ikn", matrices[..., :-1:2], matrices[..., 1::2])
    products /= products.sum(axis=(0, 1))
    if matrices.shape[-1] % 2:
        return np.concatenate([products, matrices[..., -1:]], axis=-1)
    return products


def _propagate_messages(
    matrices: FloatArray, start_message: FloatArray, end_message: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the forward message before each of `matrices`, and the backward message after it.

    Both have shape (n_states, n_matrices). `start_message` precedes the first matrix, and
    `end_message` follows the last.
    """
    n_matrices = matrices.shape[-1]
    if n_matrices == 1:
        return start_message[:, None].copy(), end_message[:, None]
    pair_forward, pair_backward = _propagate_messages(
        _multiply_pairs(matrices), start_message, end_message
    )
    n_pairs = n_matrices // 2
    forward = np.repeat(pair_forward, 2, axis=1)[:, :n_matrices]
    backward = np.repeat(pair_backward, 2, axis=1)[:, :n_matrices]
    forward[:, 1::2] = _normalize_messages(
        np.einsum("in,ijn->jn", pair_forward[:, :n_pairs], matrices[..., :-1:2])
    )
    backward[:, :-1:2] = _normalize_messages(
        np.einsum("ijn,jn->in", matrices[..., 1::2], pair_backward[:, :n_pairs])
    )
    return forward, backward
