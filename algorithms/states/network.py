"""A classifier with one hidden layer of rectified linear units, trained with AdamW."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.types import FloatArray, IndexArray
from ..progress import ProgressCallback

_HIDDEN_UNIT_COUNT = 48
_BATCH_SIZE = 192
_BLOCK_SIZE = 48
"""Samples are multiplied in blocks of this many, which is too few to start BLAS's threads.

On a busy machine, waiting for those threads makes training ten times slower.
"""
_BATCH_COUNT_RANGE = (250, 800)
_EPOCH_COUNT = 20
"""The number of passes over the samples, as far as `_BATCH_COUNT_RANGE` permits."""
_LEARNING_RATE = 0.01
"""The initial rate, which falls linearly to zero."""
_WEIGHT_DECAY = 0.3
_SMALL_SAMPLE_COUNT = 1000
"""The weight decay is doubled for this many samples, and rises further for fewer."""
_GRADIENT_DECAY = 0.9
_SQUARED_GRADIENT_DECAY = 0.99
_INPUT_NOISE_SD = 0.4
"""Noise on the standardized features, which keeps the network from memorizing single objects."""
_MAX_STANDARD_SCORE = 5
"""Standardized features are clipped to this, to limit extrapolation."""
_MIN_FEATURE_SD = 0.05
"""Features are logarithms or fractions, so a smaller variation is not magnified."""


@dataclass(frozen=True)
class Network:
    """A trained network. The last row of each weight matrix is the bias."""

    feature_mean: FloatArray
    """Shape (n_features,)."""
    feature_sd: FloatArray
    """Shape (n_features,)."""
    hidden_weights: FloatArray
    """Shape (n_features + 1, n_hidden_units)."""
    output_weights: FloatArray
    """Shape (n_hidden_units + 1, n_classes)."""

    @classmethod
    def fit(
        cls,
        features: FloatArray,
        class_index: IndexArray,
        n_classes: int,
        progress: ProgressCallback,
    ) -> Network:
        """Minimize the cross-entropy on `features`, of shape (n_samples, n_features)."""
        rng = np.random.default_rng(0)

        def initialize_weights(n_inputs: int, n_outputs: int) -> FloatArray:
            return rng.normal(0, n_inputs**-0.5, (n_inputs + 1, n_outputs)).astype(np.float32)

        network = cls(
            features.mean(axis=0),
            np.maximum(features.std(axis=0), _MIN_FEATURE_SD),
            initialize_weights(features.shape[1], _HIDDEN_UNIT_COUNT),
            initialize_weights(_HIDDEN_UNIT_COUNT, n_classes),
        )
        inputs = network._standardize_features(features)
        targets = np.eye(n_classes, dtype=np.float32)[class_index]
        n_batches = int(np.clip(_EPOCH_COUNT * len(inputs) / _BATCH_SIZE, *_BATCH_COUNT_RANGE))
        # Each batch reads another window of one array, which is faster than drawing new noise.
        noise = rng.normal(0, _INPUT_NOISE_SD, (n_batches + _BATCH_SIZE, inputs.shape[1]))
        noise = noise.astype(np.float32)
        weight_decay = _WEIGHT_DECAY * (1 + _SMALL_SAMPLE_COUNT / len(inputs)) ** 0.5
        layers = (network.hidden_weights, network.output_weights)
        moments = [np.zeros((2, *weights.shape), dtype=np.float32) for weights in layers]
        for batch_index in range(n_batches):
            fraction = batch_index / n_batches
            progress(fraction)
            sample_index = rng.integers(len(inputs), size=_BATCH_SIZE)
            batch = inputs[sample_index] + noise[batch_index : batch_index + _BATCH_SIZE]
            gradients = network._compute_gradients(
                batch.reshape(-1, _BLOCK_SIZE, inputs.shape[1]),
                targets[sample_index].reshape(-1, _BLOCK_SIZE, n_classes),
            )
            rate = _LEARNING_RATE * (1 - fraction)
            for weights, gradient, (mean, square) in zip(layers, gradients, moments, strict=True):
                mean += (1 - _GRADIENT_DECAY) * (gradient - mean)
                square += (1 - _SQUARED_GRADIENT_DECAY) * (gradient**2 - square)
                weights -= rate * (mean / (np.sqrt(square) + 1e-6) + weight_decay * weights)
        return network

    def predict_log_probabilities(self, features: FloatArray) -> FloatArray:
        """Return the log-probability of each class, of shape (n_classes, n_samples)."""
        n_samples, n_features = features.shape
        inputs = np.pad(
            self._standardize_features(features), ((0, -n_samples % _BLOCK_SIZE), (0, 0))
        )
        _, log_probabilities = self._run_layers(inputs.reshape(-1, _BLOCK_SIZE, n_features))
        return np.hstack(list(log_probabilities))[:, :n_samples]

    def _standardize_features(self, features: FloatArray) -> FloatArray:
        scores = (features - self.feature_mean) / self.feature_sd
        return scores.clip(-_MAX_STANDARD_SCORE, _MAX_STANDARD_SCORE, out=scores)

    def _run_layers(self, inputs: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the hidden activations, with a row for each sample, and the log-probabilities.

        `inputs` has the shape (n_blocks, _BLOCK_SIZE, n_features).
        """
        hidden = np.maximum(inputs @ self.hidden_weights[:-1] + self.hidden_weights[-1], 0)
        scores = (
            self.output_weights[:-1].T @ hidden.swapaxes(-1, -2) + self.output_weights[-1][:, None]
        )
        scores -= scores.max(axis=-2, keepdims=True)
        return hidden, scores - np.log(np.exp(scores).sum(axis=-2, keepdims=True))

    def _compute_gradients(self, inputs: FloatArray, targets: FloatArray) -> list[FloatArray]:
        """Return the gradient of the mean cross-entropy for each of the two weight matrices.

        The axes of the arguments are block, sample, and feature or class.
        """
        hidden, log_probabilities = self._run_layers(inputs)
        output_error = (np.exp(log_probabilities).swapaxes(1, 2) - targets) / _BATCH_SIZE
        hidden_error = output_error @ self.output_weights[:-1].T * (hidden > 0)
        return [
            np.vstack([(layer_inputs.swapaxes(1, 2) @ error).sum(axis=0), error.sum(axis=(0, 1))])
            for layer_inputs, error in ((inputs, hidden_error), (hidden, output_error))
        ]
