"""Russell and Wang's encoder: a 1-D CNN over 512 raw samples."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ...signals import Array, Block
from ...signals.resampling import resample
from ...signals.units import TO_SI
from ..devices import CPU, Device
from ..shot import Shot
from .encoder import Encoder

RATE, FRAMES = 12_000, 512
CHANNELS = (1, 16, 32, 32, 64, 64, 64)  # the paper's figure is not in our copy
MOST_PIECES = 24


class Cnn(nn.Module):
    """Each convolution halves the length, and is followed by ReLU and batch normalisation."""

    size = 64
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        # The paper scales its signals to [-1, 1]. This does the same for the training set.
        self.register_buffer("scale", torch.ones(()))
        # As images one row high, with channels last, they run twice as fast as Conv1d on a CPU.
        layers: list[nn.Module] = []
        for before, after in pairwise(CHANNELS):
            convolution = nn.Conv2d(before, after, (1, 3), stride=(1, 2), padding=(0, 1))
            layers += [convolution, nn.ReLU(inplace=True), nn.BatchNorm2d(after)]
        length = FRAMES >> (len(CHANNELS) - 1)
        self.layers = nn.Sequential(
            *layers, nn.Flatten(), nn.Linear(CHANNELS[-1] * length, self.size)
        )
        self.to(memory_format=torch.channels_last)

    @classmethod
    def scaled_for(cls, samples: Array) -> "Cnn":
        network = cls()
        network.scale /= float(np.abs(samples).max())
        return network

    def forward(self, samples: Tensor) -> Tensor:
        return self.layers(((samples - samples.mean(1, keepdim=True)) * self.scale)[:, None, None])


class CnnEncoder(Encoder):
    """A trained `Cnn`."""

    kind = "cnn"
    metric = "euclidean"

    def __init__(self, weights: dict[str, Array], device: Device = CPU) -> None:
        super().__init__(weights, device)
        self._network = Cnn().to(device.name).eval()
        self._network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})

    @torch.inference_mode()
    def embed(self, shots: Sequence[Shot]) -> Array:
        """A window longer than the paper's is the mean of its pieces."""
        pieces = [pieces_of(shot.window) for shot in shots]
        vectors = self._network(torch.from_numpy(np.concatenate(pieces)).to(self.device.name))
        return (
            torch.stack([part.mean(0) for part in vectors.split(list(map(len, pieces)))])
            .cpu()
            .numpy()
        )


def pieces_of(window: Block) -> Array:
    samples = window.samples[0] * np.float32(window.scale * TO_SI[window.unit])
    samples = resample(samples - samples.mean(), window.rate, RATE)
    count = min(max(len(samples) // FRAMES, 1), MOST_PIECES)
    return np.resize(samples, (count, FRAMES))
