"""What all methods share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from ...embedding.encoders.cnn import Cnn
from ...embedding.training.recipes import EPOCHS, Transform, flipped
from ...signals import Array
from ..corpus import Examples


@dataclass
class Base:
    """The base task, and whatever has been trained on it. Methods that start alike share that."""

    examples: Examples
    seed: int
    epochs: int = EPOCHS
    device: str = "cpu"
    network: Callable[[Array], nn.Module] = Cnn.scaled_for
    transform: Transform = flipped
    _made: dict[object, Any] = field(default_factory=dict)

    @property
    def classes(self) -> list[int]:
        return np.unique(self.examples.label).tolist()

    def once[T](self, key: object, make: Callable[[], T]) -> T:
        if key not in self._made:
            torch.manual_seed(self.seed)
            self._made[key] = make()
        return self._made[key]

    def new_network(self) -> nn.Module:
        return self.network(self.examples.inputs).to(self.device)

    def tensors(self) -> tuple[Tensor, Tensor]:
        """Inputs, and labels counted from 0."""
        labels = np.searchsorted(self.classes, self.examples.label)
        return torch.from_numpy(self.examples.inputs).to(self.device), torch.from_numpy(labels).to(
            self.device
        )


class Method:
    """Starts out knowing the base classes, and is told of more, one at a time."""

    wants: int | None = None  # examples of a new class, if not the number of shots

    def __init__(self, base: Base, shots: int) -> None:
        self.base, self.shots = base, shots
        self.classes = base.classes

    def add(self, label: int, examples: Examples) -> None:
        raise NotImplementedError

    def distances(self, examples: Examples) -> Array:
        """A column for each of `classes`. The smallest is the answer, and says how sure it is."""
        raise NotImplementedError


class Embedder:
    """Remembers the vectors of examples that it has seen."""

    def __init__(self, embed: Callable[[Examples], Array]) -> None:
        self._embed = embed
        self._known: WeakKeyDictionary[Examples, Array] = WeakKeyDictionary()

    def __call__(self, examples: Examples) -> Array:
        if examples not in self._known:
            self._known[examples] = self._embed(examples)
        return self._known[examples]


@torch.inference_mode()
def vectors_from(network: nn.Module, examples: Examples) -> Array:
    device = next(network.parameters()).device
    batches = torch.from_numpy(examples.inputs).split(256)
    return torch.cat([network(batch.to(device)) for batch in batches]).cpu().numpy()
