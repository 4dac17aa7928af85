"""Trains the diagnosis networks, on simulated machines alone: `make weights`."""

import multiprocessing
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from ...signals import Array
from ...signals.machine.bearings import Bearing
from ...signals.machine.causes import BEARING_CAUSES
from ...signals.simulator.random_machine import Recording, record_random_machine
from ..diagnosis.measuring import (
    SAME_SPEED,
    Given,
    Network,
    candidate_parts,
    candidate_speeds,
    find_shafts,
)
from ..diagnosis.networks import MEMBERS, WEIGHTS, Scorer, layer_sizes
from ..diagnosis.shaft import FASTEST_HZ
from ..diagnosis.spectra import Spectra
from .recipes import descend

SPEED_MACHINES, PART_MACHINES = range(24_000), range(100_000, 140_000)  # their seeds
EPOCHS, BATCH = 8, 128
NOISE = 0.15  # at most, on each feature: 1.5 dB on a height

Example = tuple[Array, Array]  # features, and the truth
Loss = Callable[[Tensor, Tensor], Tensor]


def train() -> dict[str, Array]:
    """The parts are weighed at the speeds that the first network finds, right or wrong."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # so that the sums come out the same on any number of cores
    speeds = _examples(_speed_examples, SPEED_MACHINES)
    sample = _part_examples(lambda features: features[None, ..., 0], 0)
    speed, parts = (_untrained(examples[0][0].shape[-1]) for examples in (speeds, sample))
    speed = _fitted(speed, speeds, _speed_loss)
    parts = _fitted(parts, _examples(partial(_part_examples, speed), PART_MACHINES), _part_loss)
    networks = {"speed": speed.weights, "parts": parts.weights}
    return {f"{name}.{key}": own[key] for name, own in networks.items() for key in own}


def _untrained(features: int) -> Scorer:
    weights = {}
    for name, (inputs, outputs) in layer_sizes(features).items():
        weights[f"{name}.weight"] = torch.randn(MEMBERS, inputs, outputs) / (2 * inputs) ** 0.5
        weights[f"{name}.bias"] = torch.zeros(MEMBERS, 1, outputs)
    return Scorer({key: values.requires_grad_() for key, values in weights.items()})


def _given(recording: Recording, random: np.random.Generator) -> Given:
    """What its owner might say of it. A stated speed is a tachometer's, or only nominal."""
    error = random.choice([0.001, 0.015, 0.03], p=[0.4, 0.48, 0.12]) * random.normal()
    return Given(
        stated_hz=recording.shaft_hz * (1 + np.clip(error, -0.06, 0.06)),
        top_hz=max(
            float(random.choice([FASTEST_HZ, 62, 31])),
            recording.shaft_hz * random.uniform(1.02, 1.3),
        ),
        poles=recording.poles * (random.random() < 0.6),
        driven_order=recording.driven_order if random.random() < 0.5 else np.nan,
        bearing=recording.bearing,
    )


def _speed_examples(seed: int) -> list[Example]:
    recording, spectra, given = _heard(seed)
    found = (candidate_speeds(spectra, [g]) for g in (given, given._replace(stated_hz=np.nan)))
    return [(table[0], _closest(np.abs(hz[0] / recording.shaft_hz - 1))) for hz, table in found]


def _closest(errors: Array) -> Array:
    """A tenth of a percent matters, when a bearing's order is one percent from a whole one."""
    return (errors < SAME_SPEED) & (errors < errors.min() + 0.001)


def _part_examples(speed_network: Network, seed: int) -> list[Example]:
    recording, spectra, given = _heard(seed)
    shafts, truth = (
        find_shafts(speed_network, spectra, [given], own_tone=0),
        np.isin(BEARING_CAUSES, recording.damages),
    )
    views = given, given._replace(bearing=Bearing())
    return [(candidate_parts(spectra, [view], shafts).features[0], truth) for view in views]


def _heard(seed: int) -> tuple[Recording, Spectra, Given]:
    recording = record_random_machine(seed)
    given = _given(recording, np.random.default_rng([seed, 1]))
    return recording, Spectra.of(recording.samples[None], recording.rate), given


def _examples(make: Callable[[int], list[Example]], seeds: range) -> list[tuple[Tensor, Tensor]]:
    """Features and truth, for each view of the machines."""
    with multiprocessing.Pool() as pool:
        views = zip(*pool.map(make, seeds, chunksize=250), strict=True)
    tables = ([np.array(column) for column in zip(*view, strict=True)] for view in views)
    return [(torch.from_numpy(features), torch.from_numpy(truth)) for features, truth in tables]


def _speed_loss(scores: Tensor, right: Tensor) -> Tensor:
    answers = torch.cat([right, ~right.any(1, keepdim=True)], 1)
    return -pad(scores, (0, 1)).log_softmax(1).masked_fill(~answers, -torch.inf).logsumexp(1).mean()


def _part_loss(scores: Tensor, damaged: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(scores.logsumexp(2), damaged.float())


def _fitted(network: Scorer, views: list[tuple[Tensor, Tensor]], loss: Loss) -> Scorer:
    count = len(views[0][0])
    optimiser = torch.optim.AdamW(network.weights.values(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, EPOCHS * (count // BATCH))
    for epoch in range(EPOCHS):
        total = 0.0
        for rows in torch.randperm(count).tensor_split(count // BATCH):
            losses = torch.stack(
                [_loss_of(network, loss, f[rows], truth[rows]) for f, truth in views]
            )
            descend(optimiser, losses.sum())
            schedule.step()
            total += losses.mean().item() * len(rows) / count
        print(f"epoch {epoch + 1}: loss {total:.4f}", flush=True)
    return Scorer({key: values.detach().numpy() for key, values in network.weights.items()})


def _loss_of(network: Scorer, loss: Loss, features: Tensor, truth: Tensor) -> Tensor:
    """Its members' mean. Noise keeps them from leaning on what only a simulator gets exact."""
    scores = network(features + NOISE * (2 * torch.rand_like(features) - 1), torch)
    return loss(scores.flatten(0, 1), truth.repeat(len(scores), 1))


if __name__ == "__main__":
    save_file(train(), WEIGHTS)
