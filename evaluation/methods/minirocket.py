"""The outside peer: aeon's MiniRocket, with ridge regression."""

import os
from typing import Any

import numpy as np

from ...signals import Array, JudderError
from ..corpus import Examples
from .base import Base, Embedder, Method

MOST_A_CLASS = 200  # ridge's cost is cubic in the examples


class MiniRocket(Method):
    """Unlike the others, it keeps every example and is fitted again for each new class."""

    def __init__(self, base: Base, shots: int) -> None:
        super().__init__(base, shots)
        self._embed, known = base.once(MiniRocket, self._fit)
        self._known = [known]

    def add(self, label: int, examples: Examples) -> None:
        self.classes = [*self.classes, label]
        self._known.append(examples)

    def distances(self, examples: Examples) -> Array:
        from sklearn.linear_model import RidgeClassifierCV

        features = np.vstack([self._embed(known) for known in self._known])
        labels = np.concatenate([known.label for known in self._known])
        scale = features.std(0) + 1e-6
        ridge = RidgeClassifierCV(np.logspace(-3, 3, 10), class_weight="balanced").fit(
            features / scale, labels
        )
        scores = ridge.decision_function(self._embed(examples) / scale)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return -scores[:, np.searchsorted(ridge.classes_, self.classes)]

    def _fit(self) -> tuple[Embedder, Examples]:
        # With OpenMP, numba would change how many threads torch uses.
        os.environ.setdefault("NUMBA_THREADING_LAYER", "workqueue")
        try:
            from aeon.transformations.collection.convolution_based import MiniRocket as Transform
        except ImportError:
            raise JudderError('MiniRocket needs aeon: pip install ".[evaluate]"') from None
        every, random = self.base.examples, np.random.default_rng(self.base.seed)
        rows = [
            random.permutation(np.flatnonzero(every.label == label))[:MOST_A_CLASS]
            for label in self.classes
        ]
        known = every[np.concatenate(rows)]
        transform: Any = Transform(random_state=self.base.seed).fit(known.inputs[:, None])
        return Embedder(lambda examples: transform.transform(examples.inputs[:, None])), known
