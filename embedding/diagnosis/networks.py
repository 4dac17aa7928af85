"""The two small networks that weigh candidates. They have heard only simulated machines."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from ..devices import Tensor

WEIGHTS = Path(__file__).with_name("weights.safetensors")
# Members agree on simulated signal. On real signal each has whims of its own, which cancel.
MEMBERS, WIDTH = 4, 64


def layer_sizes(features: int) -> dict[str, tuple[int, int]]:
    half = WIDTH // 2
    return {
        "first": (features, WIDTH),
        "second": (WIDTH, half),
        "third": (WIDTH, half),
        "last": (half, 1),
    }


@dataclass
class Scorer:
    """The log odds of each candidate, from its own features and the best of its rivals'."""

    weights: dict[str, Tensor]  # each layer's weight and bias, for all members

    def __call__(self, features: Tensor, xp: Any = np) -> Tensor:
        """From (rows, ..., features) to (members, rows, ...). `xp` is torch in training."""

        def layer(name: str, values: Tensor) -> Tensor:
            return values @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

        def silu(values: Tensor) -> Tensor:
            half = values / 2
            return half + half * xp.tanh(half)

        table = features.reshape(-1, features.shape[-1])
        own = silu(layer("second", silu(layer("first", table))))
        by_row = own.reshape(MEMBERS, len(features), -1, own.shape[-1])
        best = xp.broadcast_to(xp.amax(by_row, 2)[:, :, None], by_row.shape).reshape(own.shape)
        scores = layer("last", silu(layer("third", xp.concatenate([own, best], -1))))
        return scores.reshape(MEMBERS, *features.shape[:-1])


@cache
def load_network(name: str) -> Scorer:
    """The one for the shaft's "speed", or for the bearing's "parts"."""
    stored, own = load_file(WEIGHTS), f"{name}."
    return Scorer({key.removeprefix(own): stored[key] for key in stored if key.startswith(own)})
