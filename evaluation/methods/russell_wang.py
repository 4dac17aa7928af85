"""The methods of Russell and Wang, with their hyperparameters."""

from copy import deepcopy
from functools import partial

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor, nn
from torch.func import functional_call, grad, vmap
from torch.nn.functional import cross_entropy

from ...embedding.training.heads import PrototypeHead
from ...embedding.training.recipes import descend, train_classifiers, train_episodically
from ...signals import Array
from ..corpus import Examples
from .base import Base, Embedder, Method, vectors_from

EXAMPLES = 100
TUNING_EPOCHS = 20
EWC_STRENGTH, EWC_DISCOUNT = 1e7, 0.9


class _NearestPrototype(Method):
    embed: Embedder
    prototypes: list[Array]

    def add(self, label: int, examples: Examples) -> None:
        self.classes = [*self.classes, label]
        self.prototypes.append(self.embed(examples).mean(0))

    def distances(self, examples: Examples) -> Array:
        return cdist(self.embed(examples), np.array(self.prototypes))


class Fspn(_NearestPrototype):
    """Trained in episodes of as many shots as it will be given."""

    def __init__(self, base: Base, shots: int) -> None:
        super().__init__(base, shots)
        self.embed = base.once((Fspn, shots), self._train)
        vectors = self.embed(base.examples)
        self.prototypes = [vectors[base.examples.label == label].mean(0) for label in base.classes]

    def _train(self) -> Embedder:
        network = self.base.new_network()
        train_episodically(network, *self.base.tensors(), self.shots, self.base.epochs)
        return Embedder(partial(vectors_from, network))


class Static(_NearestPrototype):
    """A Convolutional Prototype Network, into which new classes are imprinted."""

    wants = EXAMPLES

    def __init__(self, base: Base, shots: int) -> None:
        super().__init__(base, shots)
        network, head = _pretrained(base)
        self.embed = base.once(Static, lambda: Embedder(partial(vectors_from, network)))
        self.prototypes = list(head.prototypes.detach().cpu().numpy())


class FineTune(Method):
    """A new class gets a random prototype, and everything is trained on one batch of it."""

    wants = EXAMPLES

    def __init__(self, base: Base, shots: int) -> None:
        super().__init__(base, shots)
        self._network, self._head = deepcopy(_pretrained(base))
        # It stays in evaluation mode: one class's batch statistics would undo every other class.
        self._model = nn.Sequential(self._network, self._head).eval()

    def add(self, label: int, examples: Examples) -> None:
        self.classes = [*self.classes, label]
        old = self._head.prototypes.detach()
        self._head.prototypes = nn.Parameter(torch.cat([old, torch.randn_like(old[:1])]))
        inputs = torch.from_numpy(examples.inputs).to(old.device)
        truth = torch.full((len(inputs),), len(old), device=old.device)
        optimiser = torch.optim.Adam(self._model.parameters(), 1e-3)
        for _ in range(TUNING_EPOCHS):
            descend(optimiser, cross_entropy(self._model(inputs), truth) + self._penalty())
        self._learned(inputs, truth)

    def distances(self, examples: Examples) -> Array:
        return -vectors_from(self._model, examples)

    def _penalty(self) -> Tensor | float:
        return 0.0

    def _learned(self, inputs: Tensor, truth: Tensor) -> None:
        pass


class Ewc(FineTune):
    """Fine-tuning with online Elastic Weight Consolidation: equations 6 and 7."""

    def __init__(self, base: Base, shots: int) -> None:
        super().__init__(base, shots)
        self._fisher: dict[str, Tensor] = {}
        inputs, truth = base.tensors()
        rows = torch.randperm(len(inputs))[: 2 * EXAMPLES]
        self._learned(inputs[rows], truth[rows])

    def _penalty(self) -> Tensor | float:
        drifts = (
            (
                self._fisher[name]
                * (weights[: len(self._anchors[name])] - self._anchors[name]) ** 2
            ).sum()
            for name, weights in self._model.named_parameters()
        )
        return EWC_STRENGTH * sum(drifts)

    def _learned(self, inputs: Tensor, truth: Tensor) -> None:
        def loss(weights: dict[str, Tensor], one: Tensor, label: Tensor) -> Tensor:
            return cross_entropy(functional_call(self._model, weights, one[None]), label[None])

        self._anchors = {
            name: weights.detach().clone() for name, weights in self._model.named_parameters()
        }
        for name, gradients in vmap(grad(loss), (None, 0, 0))(self._anchors, inputs, truth).items():
            fisher = gradients.square().mean(0)
            if (earlier := self._fisher.get(name)) is not None:
                fisher[: len(earlier)] += EWC_DISCOUNT * earlier
            self._fisher[name] = fisher


def _pretrained(base: Base) -> tuple[nn.Module, PrototypeHead]:
    def train() -> tuple[nn.Module, PrototypeHead]:
        network = base.new_network()
        head = PrototypeHead(network.size, len(base.classes)).to(base.device)  # type: ignore[arg-type]
        train_classifiers([(network, head)], *base.tensors(), base.epochs, rate=1e-4)
        return network, head

    return base.once(PrototypeHead, train)
