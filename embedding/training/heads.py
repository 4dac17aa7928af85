"""Classifiers that an encoder is trained under. Each turns vectors into logits."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

COSINE_TEMPERATURE = 10.0


class CosineHead(nn.Module):
    """Equation 1 of Saboo and Subramanian."""

    def __init__(self, size: int, classes: int) -> None:
        super().__init__()
        self.directions = nn.Parameter(torch.randn(classes, size) / size**0.5)

    def forward(self, vectors: Tensor) -> Tensor:
        return cosine_logits(vectors, self.directions)


class PrototypeHead(nn.Module):
    """The trainable prototypes of a Convolutional Prototype Network."""

    def __init__(self, size: int, classes: int) -> None:
        super().__init__()
        self.prototypes = nn.Parameter(torch.randn(classes, size))

    def forward(self, vectors: Tensor) -> Tensor:
        return distance_logits(vectors, self.prototypes)


def cosine_logits(vectors: Tensor, prototypes: Tensor) -> Tensor:
    return COSINE_TEMPERATURE * normalize(vectors) @ normalize(prototypes).T


def distance_logits(vectors: Tensor, prototypes: Tensor) -> Tensor:
    return -((vectors[:, None] - prototypes).square().sum(2) + 1e-12).sqrt()
