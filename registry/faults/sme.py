"""Single Model Enhanced: a weight for each feature, fitted on a new class's shots.

Equations 4 to 6 of Saboo and Subramanian. Faults arrive one at a time, and a softmax over one
class has no gradient, so the shots are classified against the older prototypes too. No older
shot is needed.
"""

import numpy as np
from scipy.special import expit, log_softmax

from ...signals import Array

STEPS, STEP_SIZE = 8, 0.05
TEMPERATURE = 10.0
DIVERGENCE = 0.05


def fit_weights(shots: Array, older: Array, divergence: float = DIVERGENCE) -> Array:
    """Weights between 0 and 1. `older` holds other classes' prototypes, already weighted."""
    shots, rivals = np.nan_to_num(shots).astype(float), _unit(np.nan_to_num(older))
    mean, examples = shots.mean(0), _unit(shots)

    def loss_at(importance: Array) -> tuple[float, Array]:
        """With the direction of its gradient."""
        weights = expit(importance)
        prototype = _unit(weights * mean)
        right = log_softmax(TEMPERATURE * examples @ np.vstack([prototype, rivals]).T, 1)[:, 0]
        interference = rivals[rivals @ prototype > 0].sum(0)
        pull = divergence * interference + TEMPERATURE * np.expm1(right) @ examples / len(right)
        gradient = (pull - prototype * (prototype @ pull)) * mean * weights * (1 - weights)
        return divergence * interference @ prototype - right.mean(), _unit(gradient)

    importance, step = np.zeros(len(mean)), STEP_SIZE
    for _ in range(STEPS if len(rivals) else 0):
        loss, direction = loss_at(importance)
        # Steps of a set length, since well-parted classes give tiny gradients; halved on overshoot.
        tried = importance - step * (direction * np.sqrt(len(mean))).clip(-2, 2)
        importance, step = (tried, step) if loss_at(tried)[0] < loss else (importance, step / 2)
    return expit(importance).astype(np.float32)


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
