"""Shots and windows, at a glance."""

from collections.abc import Sequence

import numpy as np

from ...embedding.features import Schema
from ...embedding.shot import Shot
from ...signals import Array, Block
from ...signals.arrays import mean_of_known
from .plotting import NORMAL, NOW, PLAIN, Figure, Line, enlarged, figure_of, line_of, uprights

Marks = dict[str, Sequence[float]]
_POINTS = 1500


def evidence(shots: Sequence[Shot]) -> dict[str, Figure]:
    """An alert's signal against its motor's normal, where it showed first."""
    shots = at_first_place(shots)
    if not shots:
        return {}
    healthy = mean_of_known(np.array([shot.healthy for shot in shots]), 0)
    now = healthy + mean_of_known(np.array([shot.deviation for shot in shots]), 0)
    schema = shots[0].schema
    figures = {"spectrum": spectrum(schema, now, healthy)} if len(schema.band_hz) else {}
    figures["waveform"] = waveform(shots[-1].window)
    if np.isfinite(now[envelope := schema.envelope]).any():
        lines = _against_normal(schema.envelope_orders, now[envelope], healthy[envelope])
        figures["envelope"] = figure_of("Envelope", lines, "× shaft speed", "dB over floor")  # noqa: RUF001
    return figures


def spectrum(schema: Schema, now: Array, healthy: Array | None = None) -> Figure:
    normal = None if healthy is None else healthy[schema.bands]
    lines = _against_normal(schema.band_hz, now[schema.bands], normal)
    return figure_of("Spectrum", lines, "Hz", "dB", x_type="log")


def marked_spectrum(title: str, values: Array, step_hz: float, unit: str, marks: Marks) -> Figure:
    """With upright lines at each name's frequencies."""
    lines = [line_of("", step_hz, values, PLAIN | {"width": 0.9}) | {"showlegend": False}]
    lines += [uprights(name, places, n) for n, (name, places) in enumerate(marks.items())]
    return enlarged(figure_of(title, lines, "Hz", unit))


def waveform(window: Block, channel: int = 0) -> Figure:
    samples = window.samples[channel] * window.scale
    stride = max(2 * len(samples) // _POINTS, 1)
    groups = samples[: len(samples) // stride * stride].reshape(-1, stride)
    extremes = np.column_stack([groups.min(1), groups.max(1)]).ravel()  # so that impacts survive
    seconds = np.linspace(0, window.seconds, len(extremes))
    return figure_of(
        "Waveform", [line_of("", seconds, extremes, PLAIN | {"width": 0.7})], "seconds", window.unit
    )


def at_first_place(shots: Sequence[Shot]) -> list[Shot]:
    return [
        s
        for s in shots
        if (s.window.sensor, s.channel) == (shots[0].window.sensor, shots[0].channel)
    ]


def _against_normal(x: Array, now: Array, healthy: Array | None) -> list[Line]:
    heard = np.isfinite(now)
    lines = [] if healthy is None else [line_of("healthy", x[heard], healthy[heard], NORMAL)]
    return [*lines, line_of("faulty", x[heard], now[heard], NOW)]
