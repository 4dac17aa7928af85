"""From a manifest to a trained encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from ..embedding.devices import pick_device
from ..embedding.encoders.cnn import Cnn
from ..embedding.encoders.encoder import Encoder, SpectralEncoder, shapes
from ..embedding.encoders.files import encoder_class
from ..embedding.training import heads, recipes
from ..monitor import Monitor, Policy
from ..monitor.commissioning import Commissioning, take_shots
from ..registry.decisions.knowledge import plain_name
from ..signals import JudderError
from ..signals.recordings.plan import Step
from ..stream.playback import batched
from .corpus import TRAIN_UNTIL, is_healthy, load_corpus, read_manifest

Kind = Literal["spectral", "cnn"]
Recipe = Literal["episodic", "cosine"]
Pair = tuple[Tensor, Tensor]  # inputs and labels
SPECTRAL_RATE = 0.01


@dataclass
class Trained:
    """An encoder, and what training did for it."""

    encoder: Encoder
    before: float  # accuracy of class means on the held-out end of each recording, in percent
    after: float


class _Weighting(nn.Module):
    """The spectral encoder's weights, to be trained."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.from_numpy(SpectralEncoder().weights["weights"]))
        self.size = len(self.weights)

    def forward(self, shapes: Tensor) -> Tensor:
        return shapes * self.weights


def train(
    manifest: Path,
    kind: Kind,
    recipe: Recipe,
    shots: int,
    epochs: int,
    seed: int,
    device: str,
    seconds: float,
    progress: recipes.Progress,
) -> Trained:
    target = pick_device(device).name
    torch.manual_seed(seed)
    network: Cnn | _Weighting
    if kind == "cnn":
        corpus = load_corpus(read_manifest(manifest))
        network, rate = Cnn.scaled_for(corpus.train.inputs), 1e-3
        pairs = [
            (torch.from_numpy(e.inputs), torch.from_numpy(e.label))
            for e in (corpus.train, corpus.test)
        ]
    else:
        network, rate = _Weighting(), SPECTRAL_RATE
        pairs = _deviations(read_manifest(manifest, seconds), seconds)
    known, held_out = ((inputs.to(target), labels.to(target)) for inputs, labels in pairs)
    network.to(target).eval()
    encoder = encoder_class(kind)
    logits = heads.cosine_logits if encoder.metric == "cosine" else heads.distance_logits
    before = _accuracy(network, known, held_out, logits)
    with torch.backends.cudnn.flags(enabled=True, deterministic=True):
        if recipe == "episodic":
            recipes.train_episodically(network, *known, shots, epochs, rate, logits, progress)
        else:
            head = heads.CosineHead(network.size, int(known[1].max()) + 1).to(target)
            # A spectrum is the same backwards and upside down, so there is nothing to guess.
            transform = recipes.flipped if kind == "cnn" else None
            recipes.train_classifiers([(network, head)], *known, epochs, rate, transform, progress)
    weights = {name: values.cpu().numpy() for name, values in network.state_dict().items()}
    return Trained(encoder(weights), before, _accuracy(network, known, held_out, logits))


def _deviations(steps: Sequence[Step], seconds: float) -> list[Pair]:
    """Faults against their own motor's healthy recordings or, if it has none, against all."""
    healthy, faulty = [s for s in steps if is_healthy(s)], [s for s in steps if not is_healthy(s)]
    names = sorted({plain_name(step.label) for step in faulty})
    if not healthy or len(names) < 2:
        raise JudderError(
            'the spectral encoder learns from recordings labelled "normal" and two faults or more'
        )
    monitor = Monitor(policy=Policy(window=seconds))
    commissioning, own = Commissioning(monitor), {step.motor for step in healthy}
    for step in healthy:
        for motor in (f"of {step.motor}"[:100].strip(), "pooled"):
            for blocks in batched(step.source.windows(motor, seconds)):
                commissioning.add(blocks)
    for motor in commissioning.waiting:
        commissioning.finish(motor)
    early, late = [], []
    for step in faulty:
        motor = f"of {step.motor}"[:100].strip() if step.motor in own else "pooled"
        if shots := take_shots(monitor.registry, batched(step.source.windows(motor, seconds))):
            inputs, cut = (
                torch.from_numpy(shapes(shots)).nan_to_num(),
                round(TRAIN_UNTIL * len(shots)),
            )
            labels = torch.full((len(shots),), names.index(plain_name(step.label)))
            early.append((inputs[:cut], labels[:cut]))
            late.append((inputs[cut:], labels[cut:]))
    if not any(len(labels) for _, labels in late):
        raise JudderError(
            "the recordings are too short to hold any of them out: give a shorter --window"
        )
    return [
        (torch.cat([x for x, _ in part]), torch.cat([y for _, y in part])) for part in (early, late)
    ]


@torch.inference_mode()
def _accuracy(
    network: nn.Module, known: Pair, held_out: Pair, logits: Callable[[Tensor, Tensor], Tensor]
) -> float:
    vectors, tested = (
        torch.cat([network(batch) for batch in inputs.split(256)])
        for inputs, _ in (known, held_out)
    )
    classes, truth = known[1].unique(), held_out[1]
    means = torch.stack([vectors[known[1] == label].mean(0) for label in classes])
    right = classes[logits(tested, means).argmax(1)] == truth
    return 100 * float(
        np.mean([right[truth == label].float().mean().item() for label in truth.unique()])
    )
