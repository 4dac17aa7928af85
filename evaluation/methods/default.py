"""Judder's default front end under the papers' protocol, which has no gate and forces a choice."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from ...embedding.encoders.cnn import RATE
from ...embedding.encoders.files import load_encoder
from ...embedding.features import VIBRATION
from ...signals import Array, Block
from ..corpus import Examples
from .base import Base, Embedder, Method

SHRINKAGE = 0.02
SAME_SPEED, NEAR_SPEED = 0.05, 0.5  # in log rpm
MOST_SHOTS = 300
BLEND = 1.5  # how far beyond noise two shots may differ, and still be one appearance
NOISE_SHARE = 0.8  # of a prototype's own noise, which makes it seem further than it is
SOFTNESS = 3.0


class Default(Method):
    """Bands, less what is usual at that speed, whitened by the base classes; a class is a soft set
    of appearances."""

    def __init__(self, base: Base, shots: int) -> None:
        super().__init__(base, shots)
        self._space = base.once(Default, lambda: _Space(base))
        self._appearances = list(self._space.base_appearances)

    def add(self, label: int, examples: Examples) -> None:
        self.classes = [*self.classes, label]
        self._appearances.append(self._space.appearances(examples))

    def distances(self, examples: Examples) -> Array:
        vectors = self._space.embed(examples)
        lengths = (vectors**2).sum(1, keepdims=True)
        return np.column_stack(
            [
                -SOFTNESS
                * logsumexp(
                    (2 * vectors @ points.T - offsets - lengths) / SOFTNESS, 1, 1 / len(points)
                )
                for points, offsets in self._appearances
            ]
        )


class _Space:
    def __init__(self, base: Base) -> None:
        self._encoder, self._known = load_encoder(device=base.device), base.examples
        self._bands = self._read(base.examples)
        deviations = self._deviations(base.examples, self._bands)
        cells = np.column_stack(
            [base.examples.label, np.round(_log_speed(base.examples) / (3 * SAME_SPEED))]
        )
        cell = np.unique(cells, axis=0, return_inverse=True)[1]
        residuals = (
            deviations
            - np.array([deviations[cell == c].mean(0) for c in range(cell.max() + 1)])[cell]
        )
        variances, directions = np.linalg.eigh(np.cov(residuals.T))
        self._whitening = directions / np.sqrt(variances + SHRINKAGE * variances.mean() + 1e-9)
        self._noise = ((residuals @ self._whitening) ** 2).sum(1).mean() + 1e-9
        self.embed = Embedder(lambda e: self._deviations(e, self._read(e)) @ self._whitening)
        self.base_appearances = [
            self.appearances(base.examples.of([label])) for label in base.classes
        ]

    def appearances(self, shots: Examples) -> tuple[Array, Array]:
        """Each shot, averaged with those that differ from it by little more than noise."""
        shots = shots[np.linspace(0, len(shots) - 1, min(len(shots), MOST_SHOTS)).astype(int)]
        vectors, speeds = self.embed(shots), _log_speed(shots)
        apart = np.maximum(cdist(vectors, vectors, "sqeuclidean") / self._noise - 2, 0)
        weights = softmax(-apart / BLEND - np.abs(speeds[:, None] - speeds) / NEAR_SPEED, 1)
        points = weights @ vectors
        return points, (points**2).sum(1) - NOISE_SHARE * self._noise * (weights**2).sum(1)

    def _read(self, examples: Examples) -> Array:
        bands = self._encoder.read(
            [Block("any", samples, RATE) for samples in examples.inputs]
        ).features[:, VIBRATION.bands]
        return bands[:, np.isfinite(bands[0])].astype(float)

    def _deviations(self, examples: Examples, bands: Array) -> Array:
        speeds, which = np.unique(_log_speed(examples), return_inverse=True)
        weights = softmax(-0.5 * ((speeds[:, None] - _log_speed(self._known)) / SAME_SPEED) ** 2, 1)
        return bands - (weights @ self._bands)[which]


def _log_speed(examples: Examples) -> Array:
    return np.log(np.nan_to_num(examples.rpm, nan=1))
