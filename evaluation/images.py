"""Fashion-MNIST, to check Saboo and Subramanian's methods in their own field."""

import gzip
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from ..signals import Array
from .corpus import Corpus, Examples

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")  # the package dataset-fashion-mnist
IMAGES = 4000  # of each split


class ImageNetwork(nn.Sequential):
    """A small CNN, in place of the one for vibration."""

    size = 64

    def __init__(self, _: Array) -> None:
        layers: list[nn.Module] = []
        for before, after in ((1, 16), (16, 32), (32, 32)):
            layers += [
                nn.Conv2d(before, after, 3, stride=2, padding=1),
                nn.ReLU(),
                nn.BatchNorm2d(after),
            ]
        super().__init__(*layers, nn.Flatten(), nn.Linear(32 * 4 * 4, self.size))


def rotated(images: Tensor, quarter_turns: int) -> Tensor:
    return images.rot90(quarter_turns, (-2, -1))


def load_fashion(folder: Path = DEBIAN_FOLDER) -> Corpus:
    def read(name: str, header: int) -> Array:
        return np.frombuffer(
            gzip.decompress((folder / f"{name}-ubyte.gz").read_bytes()), np.uint8, offset=header
        )

    def split(name: str) -> Examples:
        images = read(f"{name}-images-idx3", 16).reshape(-1, 1, 28, 28)[:IMAGES] / np.float32(255)
        return Examples.alike(images, read(f"{name}-labels-idx1", 8)[:IMAGES].astype(int))

    return Corpus([str(number) for number in range(10)], split("train"), split("t10k"))
