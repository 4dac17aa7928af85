"""Continual learning: train on a few classes, then add the rest one at a time from their shots."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..signals import Array, JudderError
from .corpus import SAME_SPEED, Corpus, Examples
from .methods import METHODS, Base, Method

BASE_CLASSES = 4
SAME, OTHER_POINT, OTHER_MACHINE = (
    "later in the same recording",
    "another speed or load",
    "another machine",
)


@dataclass
class Outcome:
    """Accuracies are in percent, and are means over classes."""

    after_each_task: list[float]
    old: float  # on the base classes, at the end
    new: float
    confusion: Array  # truth by answer, in the corpus's order
    roc: Array  # false and true alarms, in telling untaught classes from the base

    @property
    def accuracy(self) -> float:
        return self.after_each_task[-1]

    @property
    def auroc(self) -> float:
        return float(np.trapezoid(self.roc[1], self.roc[0]))


def run(
    method: Method, corpus: Corpus, tasks: Sequence[int], seed: int, every_task: bool = True
) -> Outcome:
    random, base, test = np.random.default_rng(seed), list(method.classes), corpus.test
    torch.manual_seed(seed)
    distances = method.distances(test)
    roc = _roc(distances.min(1), ~np.isin(test.label, base))
    confusion = confusion_of(method, distances, corpus)
    accuracies = [accuracy(confusion, base)]
    for label in tasks:
        method.add(label, draw(corpus.train, label, method.wants or method.shots, random))
        if every_task or label == tasks[-1]:
            confusion = confusion_of(method, method.distances(test), corpus)
            accuracies.append(accuracy(confusion, method.classes))
    return Outcome(
        accuracies, accuracy(confusion, base), accuracy(confusion, tasks), confusion, roc
    )


def compare(
    corpus: Corpus,
    wanted: Sequence[tuple[str, int]],
    seeds: Sequence[int],
    base_classes: int = BASE_CLASSES,
    draws: int = 1,
    order: Sequence[int] | None = None,
    every_task: bool = True,
    progress: Callable[[], None] | None = None,
    **training: Any,
) -> Mapping[tuple[str, int], list[Outcome]]:
    """`wanted` pairs methods with shots. A seed decides the base classes and the first weights,
    and all methods then get the same draws of shots."""
    if unknown := [name for name, _ in wanted if name not in METHODS]:
        raise JudderError(f"method {unknown[0]!r} is not one of {', '.join(METHODS)}")
    if len(corpus.names) < 3:
        raise JudderError(
            "evaluating takes three conditions or more: two to start from, and one to add"
        )
    count = min(base_classes, len(corpus.names) - 1)
    outcomes: dict[tuple[str, int], list[Outcome]] = {pair: [] for pair in wanted}
    for seed in seeds:
        classes = order or [
            0,
            *np.random.default_rng(seed).permutation(range(1, len(corpus.names))).tolist(),
        ]
        base = Base(corpus.train.of(classes[:count]), seed, **training)
        for name, shots in wanted:
            for number in range(draws):
                method = METHODS[name](base, shots)
                outcomes[name, shots].append(
                    run(method, corpus, classes[count:], 1000 * seed + number, every_task)
                )
            if progress:
                progress()
    return outcomes


def tiers(corpus: Corpus) -> Iterator[tuple[str, Corpus]]:
    """The corpus, split in each way that it allows. As in a plant, health is known everywhere."""
    yield SAME, corpus
    train, test = corpus.train, corpus.test
    faults = set(range(1, len(corpus.names)))

    def at(examples: Examples, rpm: float, load: str) -> Array:
        return (examples.load == load) & ~(np.abs(np.log(examples.rpm / rpm)) > SAME_SPEED)

    points = sorted(
        set(zip(np.nan_to_num(train.rpm, nan=1).tolist(), train.load.tolist(), strict=True))
    )
    points = [point for point in points if faults <= set(train.label[at(train, *point)])]
    homes = {
        OTHER_POINT: [
            (at(train, *point), at(test, *point)) for point in points[(len(points) - 1) // 2 :][:1]
        ],
        OTHER_MACHINE: [
            (train.motor == motor, test.motor == motor)
            for motor in dict.fromkeys(train.motor.tolist())
        ],
    }
    for tier, options in homes.items():
        for taught, excluded in options:
            if tier == OTHER_POINT:  # a change of machine belongs to the other tier
                pairs = set(zip(train.label[taught], train.motor[taught], strict=True))
                excluded = excluded | [
                    pair not in pairs for pair in zip(test.label, test.motor, strict=True)
                ]
            if faults <= set(train.label[taught]) and faults & set(test.label[~excluded]):
                yield (
                    tier,
                    Corpus(
                        corpus.names,
                        train[taught | (train.label == 0)],
                        test[~excluded | (test.label == 0)],
                    ),
                )
                break


def draw(examples: Examples, label: int, count: int, random: np.random.Generator) -> Examples:
    return examples[random.permutation(np.flatnonzero(examples.label == label))[:count]]


def confusion_of(method: Method, distances: Array, corpus: Corpus) -> Array:
    confusion = np.zeros((len(corpus.names),) * 2, int)
    np.add.at(confusion, (corpus.test.label, np.array(method.classes)[distances.argmin(1)]), 1)
    return confusion


def accuracy(confusion: Array, classes: Sequence[int]) -> float:
    shares = [
        confusion[label, label] / total for label in classes if (total := confusion[label].sum())
    ]
    return 100 * float(np.mean(shares)) if shares else np.nan


def _roc(novelty: Array, is_new: Array) -> Array:
    order = np.argsort(-novelty)
    last_of_ties = np.flatnonzero(np.diff(novelty[order], append=-np.inf))
    alarms = np.array([~is_new[order], is_new[order]]).cumsum(1)[:, last_of_ties]
    return np.hstack([np.zeros((2, 1)), alarms / np.maximum(alarms[:, -1:], 1)])
