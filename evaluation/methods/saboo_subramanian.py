"""The methods of Saboo and Subramanian. Each adds one thing to the one before."""

from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist
from torch import nn

from ...embedding.training.heads import CosineHead
from ...embedding.training.recipes import train_classifiers
from ...registry.faults.sme import fit_weights
from ...signals import Array
from ..corpus import Examples
from .base import Base, Embedder, Method, vectors_from


class SingleModel(Method):
    """An ordinary classifier's features, class means, and the nearest by cosine."""

    head: ClassVar[type[nn.Module]] = nn.Linear
    self_supervised = False
    members = 1

    def __init__(self, base: Base, shots: int) -> None:
        super().__init__(base, shots)
        self.embed = base.once((type(self).head, self.self_supervised, self.members), self._train)
        vectors = self.embed(base.examples)
        self.prototypes = [vectors[base.examples.label == label].mean(0) for label in base.classes]

    def forget_base(self) -> None:
        """The paper tests on new classes alone."""
        self.classes, self.prototypes = [], []

    def add(self, label: int, examples: Examples) -> None:
        self.classes = [*self.classes, label]
        self.prototypes.append(self._prototype(self.embed(examples)))

    def distances(self, examples: Examples) -> Array:
        return cdist(self.embed(examples), np.array(self.prototypes), "cosine")

    def _prototype(self, shots: Array) -> Array:
        return shots.mean(0)

    def _train(self) -> Embedder:
        base = self.base
        networks = [base.new_network() for _ in range(self.members)]
        heads = [type(self).head(n.size, len(base.classes)).to(base.device) for n in networks]
        transform = base.transform if self.self_supervised else None
        train_classifiers(
            list(zip(networks, heads, strict=True)),
            *base.tensors(),
            base.epochs,
            transform=transform,
        )

        def embed(examples: Examples) -> Array:
            # Side by side at unit length, so that the cosine is the mean of the members' cosines.
            parts = [vectors_from(network, examples) for network in networks]
            return np.hstack([part / np.linalg.norm(part, axis=1, keepdims=True) for part in parts])

        return Embedder(embed)


class Cosine(SingleModel):
    """Trained under a cosine classifier."""

    head = CosineHead


class SelfSupervised(Cosine):
    """Also trained to tell which way its input was turned."""

    self_supervised = True


class Ensemble(Cosine):
    """Several networks together."""

    members = 10


class Sme(SelfSupervised):
    """Single Model Enhanced: each new class gets a weight for each feature."""

    divergence = 0.0

    def _prototype(self, shots: Array) -> Array:
        older = np.array(self.prototypes).reshape(-1, shots.shape[1])
        return fit_weights(shots, older, self.divergence) * shots.mean(0)


class Divergence(Sme):
    """SME, with a penalty for being like the older classes."""

    divergence = 1.0  # equation 6 has no weight
