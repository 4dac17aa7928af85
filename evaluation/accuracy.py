"""Rebuilds the tables and plots of docs/accuracy.md.

python -m judder.evaluation.accuracy RECORDINGS [SECTION ...]

RECORDINGS holds the folders ottawa, cwru, adi and hit, each with a manifest.
"""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from . import ablation, images
from .corpus import Corpus, at_shared_speeds, load_corpus, read_manifest
from .methods import METHODS, Base
from .page import fill, table
from .protocol import OTHER_MACHINE, OTHER_POINT, Outcome, compare, run, tiers

PAGE = Path("docs/accuracy.md")
SETS, SHOTS = ("ottawa", "cwru", "adi"), (1, 5, 10)

_B, _BOW, _BARS, _PHASE = "faulty_bearing", "bowed_rotor", "broken_rotor_bars", "stator_winding"
_MIS, _UNB, _VOLT = "rotor_misalignment", "rotor_unbalance", "voltage_unbalance"
EPICS = (
    ("normal", _B, _BOW, _PHASE, _BARS, _MIS, _UNB, _VOLT),
    ("normal", _B, _BOW, _BARS, _UNB, _PHASE, _MIS, _VOLT),
    ("normal", _BOW, _BARS, _PHASE, _B, _MIS, _UNB, _VOLT),
)
RUSSELL_WANG = {
    ("static", 100): (53.2, 57.9, 61.2),
    ("fine-tune", 100): (21.3, 21.1, 20.5),
    ("ewc", 100): (25.1, 26.8, 26.4),
    ("fspn", 1): (56.0, 61.0, 55.8),
    ("fspn", 5): (64.9, 67.4, 63.2),
    ("fspn", 10): (72.3, 68.0, 66.5),
}
# At 5 and 10 shots: on CUB, and from miniImageNet to IDD.
SABOO_SUBRAMANIAN = {
    "single-model": ("79.6 / 83.8", "51.1 / 57.2"),
    "cosine": ("78.9 / 84.1", "58.0 / 64.1"),
    "self-supervised": ("81.3 / 84.3", "59.1 / 66.3"),
    "ensemble": ("84.2 / 86.1", "55.1 / 60.2"),
    "sme": ("83.7 / 86.9", "61.0 / 66.1"),
    "divergence": ("", ""),
}
INCREMENTAL = {"sme": "46.9 / 57.1", "divergence": "53.7 / 60.8"}


@cache
def corpus_of(root: Path, name: str) -> Corpus:
    return load_corpus(at_shared_speeds(read_manifest(root / name / "manifest.csv")))


def _mean(runs: Sequence[Outcome], figure: str = "accuracy") -> float:
    return float(np.mean([getattr(outcome, figure) for outcome in runs]))


def headline(root: Path) -> str:
    methods = "default", "fspn", "minirocket"
    rows: dict[str, list[str]] = defaultdict(list)
    for name in SETS:
        wanted = [(method, shots) for method in methods for shots in SHOTS]
        found = compare(corpus_of(root, name), wanted, range(3), draws=2, every_task=False)
        for method in methods:
            accuracies = " / ".join(f"{_mean(found[method, shots]):.1f}" for shots in SHOTS)
            rows[method] += [accuracies, f"{_mean(found[method, 10], 'auroc'):.3f}"]
        errors = np.array(
            [[100 - _mean(found[method, shots]) for shots in SHOTS] for method in methods]
        )
        shares = errors[0] / errors[1:].min(0)
        rows["default's errors over the better rival's"] += [
            " / ".join(f"{s:.2f}" for s in shares),
            "",
        ]
    return table(
        ["Method", *(cell for name in SETS for cell in (name, "AUROC"))],
        [[m, *r] for m, r in rows.items()],
    )


def epics(root: Path) -> str:
    corpus, wanted = corpus_of(root, "ottawa"), [*RUSSELL_WANG, ("default", 10)]
    found = [
        compare(corpus, wanted, range(5), draws=5, order=[corpus.names.index(n) for n in epic])
        for epic in EPICS
    ]
    rows, curves = [], {}
    for pair in wanted:
        title = f"{pair[0]}, {pair[1]}"
        cells = [
            f"{_mean(f[pair]):.1f} ± {np.std([run.accuracy for run in f[pair]]):.1f}" for f in found
        ]
        published = " / ".join(map(str, RUSSELL_WANG.get(pair, ())))
        every = [run for f in found for run in f[pair]]
        ages = f"{_mean(every, 'old'):.0f} / {_mean(every, 'new'):.0f}"
        rows.append([title, *cells, published, ages, f"{_mean(every, 'auroc'):.3f}"])
        curves[title] = np.mean([run.after_each_task for run in every], 0).tolist()
    _plot("accuracy-tasks.png", "task", range(1, 6), curves)
    return table(
        ["Method, examples", "Epic 1", "Epic 2", "Epic 3", "Published", "Old / new", "AUROC"], rows
    )


def base_classes(root: Path) -> str:
    corpus, counts = corpus_of(root, "adi"), (2, 4, 7, 10)
    wanted = [("default", 5), ("fspn", 5), ("static", 100)]
    found = [
        compare(corpus, wanted, range(2), count, draws=3, every_task=False) for count in counts
    ]
    curves = {
        f"{name}, {shots}": [_mean(f[name, shots], "new") for f in found] for name, shots in wanted
    }
    _plot("accuracy-base.png", "base classes", counts, curves)
    rows = [
        [f"{m}, {n}", *(f"{_mean(f[m, n]):.1f} / {_mean(f[m, n], 'new'):.1f}" for f in found)]
        for m, n in wanted
    ]
    return table(["Method, examples", *(f"{count} base classes" for count in counts)], rows)


def ablations(root: Path) -> str:
    adi, cwru, fashion = corpus_of(root, "adi"), corpus_of(root, "cwru"), images.load_fashion()
    cells: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for seed in range(2):
        random = np.random.default_rng(seed)
        order, garments = (
            [0, *random.permutation(range(1, len(adi.names)))],
            random.permutation(10).tolist(),
        )
        base = Base(adi.train.of(order[:7]), seed)
        pictures = Base(
            fashion.train.of(garments[:5]),
            seed,
            10,
            network=images.ImageNetwork,
            transform=images.rotated,
        )
        every = range(len(cwru.names))
        domains = {
            "same": (base, adi, order[7:]),
            "cross": (base, cwru, every),
            "images": (pictures, fashion, garments[5:]),
        }
        for name in SABOO_SUBRAMANIAN:
            for domain, setting in domains.items():
                cells[name, domain].append(
                    [ablation.episodes(name, *setting, shots)[0] for shots in (5, 10)]
                )
            splits = ablation.WAYS, ablation.SECOND_SPLIT
            figures = np.array(
                [ablation.episodes(name, base, cwru, every, shots, splits) for shots in (5, 10)]
            )
            for step, values in zip(("before", "after", "both"), figures.T, strict=True):
                cells[name, step].append(values.tolist())
            open_set = [run(METHODS[name](base, 10), adi, order[7:], seed, every_task=False).auroc]
            cells[name, "auroc"].append(open_set)

    def cell(name: str, column: str, digits: int = 1) -> str:
        return " / ".join(f"{value:.{digits}f}" for value in np.mean(cells[name, column], 0))

    few_shot = [
        [
            name,
            cell(name, "same"),
            cub,
            cell(name, "cross"),
            idd,
            cell(name, "images"),
            cell(name, "auroc", 3),
        ]
        for name, (cub, idd) in SABOO_SUBRAMANIAN.items()
    ]
    incremental = [
        [
            name,
            *(cell(name, step) for step in ("before", "after", "both")),
            INCREMENTAL.get(name, ""),
        ]
        for name in ("self-supervised", *INCREMENTAL)
    ]
    first = [
        "Method",
        "Within adi",
        "Published: CUB",
        "adi to cwru",
        "Published: to IDD",
        "Fashion-MNIST",
        "AUROC on adi",
    ]
    second = [
        "adi to cwru, 5 classes then 4",
        "First split",
        "First split, after",
        "Both",
        "Published: both",
    ]
    return f"{table(first, few_shot)}\n\n{table(second, incremental)}"


def harder(root: Path) -> str:
    races = [
        replace(step, label=step.label.partition("_")[0])
        for name in ("cwru", "hit")
        for step in read_manifest(root / name / "manifest.csv")
        if step.label.startswith(("normal", "inner", "outer"))
    ]
    splits = {
        f"{name}: {OTHER_POINT}": dict(tiers(corpus_of(root, name)))[OTHER_POINT] for name in SETS
    }
    splits[f"cwru to hit, 3 classes: {OTHER_MACHINE}"] = dict(
        tiers(load_corpus(races, unit_rms=True))
    )[OTHER_MACHINE]
    wanted, rows = [(method, 10) for method in ("default", "fspn", "minirocket")], []
    for title, split in splits.items():
        found = compare(split, wanted, range(2), every_task=False)
        rows.append([title, *(f"{_mean(found[pair]):.1f}" for pair in wanted)])
    return table(["Tested on", *(method for method, _ in wanted)], rows)


def _plot(name: str, title: str, x: Sequence[int], curves: Mapping[str, Sequence[float]]) -> None:
    figure = Figure((7, 3.2), layout="constrained")
    axes = figure.subplots()
    for marker, (label, values) in zip("osv^DPX", curves.items(), strict=False):
        axes.plot(x, values, marker=marker, label=label)
    axes.set(xlabel=title, ylabel="accuracy, %", xticks=x, ylim=(0, 104))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(PAGE.parent / "images" / name, dpi=100)


def main(root: str, *names: str) -> None:
    sections = {
        section.__name__: section for section in (headline, epics, base_classes, ablations, harder)
    }
    for name in names or sections:
        fill(PAGE, name, sections[name](Path(root)))


if __name__ == "__main__":
    main(*sys.argv[1:])
