"""Single Model Enhanced: a weight for each feature, fitted on a new class's shots.

Equations 4 to 6 of Saboo and Subramanian. Faults arrive one at a time, and a softmax over one
class has no gradient, so the shots are classified against the older prototypes too. No older
shot is needed.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...signals import Array

STEPS, STEP_SIZE = 8, 0.05
TEMPERATURE = 10.0
DIVERGENCE = 0.05


def fit_weights(shots: Array, older: Array, divergence: float = DIVERGENCE) -> Array:
    """Weights between 0 and 1. `older` holds other classes' prototypes, already weighted."""
    examples = torch.from_numpy(np.nan_to_num(shots).astype(np.float32))
    rivals = normalize(torch.from_numpy(np.nan_to_num(older).astype(np.float32)))

    def loss_at(importance: Tensor) -> Tensor:
        prototype = normalize(importance.sigmoid() * examples.mean(0, keepdim=True))
        logits = TEMPERATURE * normalize(examples) @ torch.cat([prototype, rivals]).T
        interference = (rivals @ prototype.T).clamp(min=0).sum()
        return divergence * interference - logits.log_softmax(1)[:, 0].mean()

    importance, step = torch.zeros(examples.shape[1]), STEP_SIZE
    for _ in range(STEPS if len(rivals) else 0):
        loss = loss_at(importance.requires_grad_())
        (gradient,) = torch.autograd.grad(loss, importance)
        # Steps of a set length, since well-parted classes give tiny gradients; halved on overshoot.
        direction = (gradient / (gradient.square().mean().sqrt() + 1e-12)).clamp(-2, 2)
        tried = importance.detach() - step * direction
        importance, step = (tried, step) if loss_at(tried) < loss else (importance, step / 2)
    return importance.detach().sigmoid().numpy()
