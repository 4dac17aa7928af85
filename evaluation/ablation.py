"""Saboo and Subramanian's two experiments, in which only classes that training never saw count."""

from collections.abc import Sequence

import numpy as np

from .corpus import Corpus
from .methods import METHODS, Base
from .methods.saboo_subramanian import SingleModel
from .protocol import accuracy, confusion_of, draw

WAYS, SECOND_SPLIT = 5, 4
EPISODES = 30


def episodes(
    name: str,
    base: Base,
    corpus: Corpus,
    novel: Sequence[int],
    shots: int,
    splits: Sequence[int] = (WAYS,),
) -> list[float]:
    """Mean accuracy on the first split once it is learned; and, if there is another, on the first
    and on both once that is learned too."""
    random, results = np.random.default_rng(base.seed), []
    for _ in range(EPISODES):
        method = METHODS[name](base, shots)
        assert isinstance(method, SingleModel)
        method.forget_base()
        classes, figures = random.permutation(novel).tolist(), []
        for size in splits:
            for label in classes[len(method.classes) :][:size]:
                method.add(label, draw(corpus.train, label, shots, random))
            confusion = confusion_of(method, method.distances(corpus.test), corpus)
            figures.append(accuracy(confusion, classes[: splits[0]]))
        results.append([*figures, accuracy(confusion, method.classes)])
    return np.mean(results, 0).tolist()
