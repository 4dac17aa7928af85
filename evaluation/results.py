"""An evaluation of a user's own recordings: its figures as numbers, and as plots."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from .corpus import at_shared_speeds, load_corpus, read_manifest
from .protocol import OTHER_MACHINE, OTHER_POINT, SAME, Outcome, compare, tiers

Figure = dict[str, Any]


@dataclass
class Evaluation:
    """How each method did, as tables and plots."""

    names: list[str]
    shots: int
    left_out: int  # recordings at a speed that only one condition has
    outcomes: dict[str, Mapping[str, list[Outcome]]]  # by tier, then method

    def summary(self) -> dict[str, Any]:
        """The first method's figures under the papers' protocol come first, and then all."""
        every = {
            tier: {m: _figures(runs) for m, runs in methods.items()}
            for tier, methods in self.outcomes.items()
        }
        method, figures = next(iter(every[SAME].items()))
        missing = dict.fromkeys((SAME, OTHER_POINT, OTHER_MACHINE))
        facts = {"shots": self.shots, "classes": self.names, "left_out": self.left_out}
        return {"method": method, **figures, **facts, "tiers": missing | every}

    def table(self, only: str | None = None) -> list[dict[str, object]]:
        return [
            {
                "tested on": tier,
                "method": method,
                "accuracy": f"{f['accuracy']:.1f} ± {f['spread']:.1f}",
                "old classes": f"{f['old']:.1f}",
                "new classes": f"{f['new']:.1f}",
                "AUROC": f"{f['auroc']:.3f}",
            }
            for tier, methods in self.outcomes.items()
            if only in (None, tier)
            for method, f in zip(methods, map(_figures, methods.values()), strict=True)
        ]

    def plots(self, tier: str) -> list[Figure]:
        methods, grid = self.outcomes[tier], np.linspace(0, 1, 201)
        figures = {name: _figures(runs) for name, runs in methods.items()}
        tasks = [
            {"name": name, "x0": 1, "y": np.mean([o.after_each_task for o in runs], 0).tolist()}
            for name, runs in methods.items()
        ]
        ages = [
            {
                "type": "bar",
                "name": age,
                "x": list(figures),
                "y": [f[age] for f in figures.values()],
            }
            for age in ("old", "new")
        ]
        seeds = [
            {"type": "box", "name": m, "y": [o.accuracy for o in runs], "boxpoints": "all"}
            for m, runs in methods.items()
        ]
        rocs = [
            {
                "name": name,
                "x": grid.tolist(),
                "y": np.mean([np.interp(grid, *o.roc) for o in runs], 0).tolist(),
            }
            for name, runs in methods.items()
        ]
        return [
            _plot("Accuracy after each task", tasks, "task", "%"),
            _plot("Old against new classes", ages, "", "%"),
            _plot("Spread over seeds", seeds, "", "%"),
            _plot("Telling new classes from old", rocs, "false alarms", "true alarms"),
            *(self._confusion(name, runs) for name, runs in methods.items()),
        ]

    def _confusion(self, method: str, runs: list[Outcome]) -> Figure:
        counts, names = (
            np.sum([outcome.confusion for outcome in runs], 0),
            list(map(escape, self.names)),
        )
        shares = (100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)).round().tolist()
        colours = [[0, "#ffffff"], [1, "#1d4ed8"]]
        cells = {
            "type": "heatmap",
            "z": shares,
            "x": names,
            "y": names,
            "colorscale": colours,
            "showscale": False,
        }
        figure = _plot(
            f"Confusion: {method}", [cells | {"texttemplate": "%{z}"}], "answer", "truth"
        )
        figure["layout"]["xaxis"]["type"] = "category"
        figure["layout"]["yaxis"] |= {"type": "category", "autorange": "reversed"}
        return figure


def evaluate(
    manifest: Path,
    methods: Sequence[str],
    shots: int,
    seeds: int,
    progress: Callable[[float, float], None],
    **options: Any,
) -> Evaluation:
    steps = read_manifest(manifest)
    kept = at_shared_speeds(steps)
    corpus = load_corpus(kept)
    splits, done = list(tiers(corpus)), itertools.count(1)
    found = Evaluation(corpus.names, shots, len(steps) - len(kept), {})
    for tier, split in splits:
        outcomes = compare(
            split,
            [(method, shots) for method in methods],
            range(seeds),
            progress=lambda: progress(next(done), len(splits) * seeds * len(methods)),
            **options,
        )
        found.outcomes[tier] = {method: runs for (method, _), runs in outcomes.items()}
    return found


def _figures(runs: Sequence[Outcome]) -> dict[str, float]:
    means = {
        name: float(np.mean([getattr(o, name) for o in runs]))
        for name in ("accuracy", "auroc", "old", "new")
    }
    return means | {"spread": float(np.std([outcome.accuracy for outcome in runs]))}


def _plot(title: str, data: list[dict[str, Any]], x: str, y: str) -> Figure:
    axes = {
        f"{name}axis": {"title": {"text": text}, "automargin": True}
        for name, text in (("x", x), ("y", y))
    }
    frame = {
        "height": 380,
        "margin": {"l": 10, "r": 10, "t": 40, "b": 10},
        "legend": {"orientation": "h", "y": -0.25},
    }
    return {
        "data": data,
        "layout": {"title": {"text": title, "font": {"size": 14}}, **axes, **frame},
    }
