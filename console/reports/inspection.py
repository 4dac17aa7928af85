"""What a recording holds, and whether its sensor looks sound."""

from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ...signals import BadSignal, Machine
from ...signals.arrays import mean_of_known
from ...signals.block import MIN_WINDOW
from ...signals.recordings.opening import open_recording
from ...signals.recordings.plan import Step
from ...signals.recordings.recording import Channel
from ...signals.recordings.source import Source
from ...signals.units import AMPERES

CHECKED_WINDOWS = 30
MOST_CHECKED = 16


def inspect(source: Source, check: bool = True, plot: Path | None = None) -> dict[str, Any]:
    recording = open_recording(source.path, source.rate)
    lengths = dict(zip((c.column for c in recording.channels), recording.lengths(), strict=True))
    chosen = [c for name in source.channels for c in recording.choose([name])] or recording.channels
    rates = {channel.rate for channel in chosen}
    described = [
        {
            "name": channel.name,
            "samples": lengths[channel.column],
            "first": channel.head[:3].tolist(),
            "sample_rate": channel.rate,
            "unit": _unit(channel, source.unit),
            "unknown_unit": None if channel.is_understood else channel.unit,
            "quantity": channel.quantity or None,
        }
        for channel in chosen
    ]
    if check or plot:
        _examine(source, [c for c in described if not c["quantity"]][:MOST_CHECKED], plot)
    return {
        "format": recording.format,
        "sample_rate": rates.pop() if len(rates) == 1 else None,
        "rpm": source.rpm or recording.rpm,
        "time_columns": recording.time_columns,
        "channels": described,
        "parts": [
            {"part": where, "is": role, "text": text} for where, role, text in recording.parts
        ],
    }


def _unit(channel: Channel, stated: str) -> str | None:
    """That of the numbers as they are stored: a name such as g or mg, or else their scale."""
    name, gain, _ = channel.scaled(stated)
    if channel.quantity or not name:
        return channel.unit if channel.unit and channel.is_understood else None
    return name if gain == 1 else "mg" if (name, gain) == ("g", 1e-3) else f"{gain:.6g} {name}"


def _examine(source: Source, channels: list[dict[str, Any]], plot: Path | None) -> None:
    from ...embedding.encoders.files import load_encoder
    from ...embedding.features import schema_for
    from ...monitor.diagnosis.hearing import deafness_of
    from ...monitor.gate.checks import is_quantisation_noise
    from ...monitor.gate.reading import read_channels
    from ..figures import evidence
    from .report import Section, write_report

    encoder, sections = load_encoder(device="cpu"), []
    for channel in channels:
        try:
            rate = channel["sample_rate"] or 1
            seconds = min(max(rate, MIN_WINDOW), max(channel["samples"], MIN_WINDOW)) / rate
            windows = list(
                islice(
                    replace(source, channels=[channel["name"]]).windows("any", seconds),
                    CHECKED_WINDOWS,
                )
            )
        except BadSignal as error:
            channel["sensor"] = f"not checked: {error}"
            sections.append(Section(channel["name"], [channel["sensor"]]))
            continue
        read = [own[0] for own in read_channels(encoder, windows, list(map(schema_for, windows)))]
        readings, problems = read[0].batch, Counter(r.problem for r in read if r.problem)
        found = [
            f"{problem} in {count} of {len(windows)} windows" for problem, count in problems.items()
        ]
        if not found and is_quantisation_noise(windows[0].samples[0]):
            found = ["only quantisation noise: the motor is stopped, or the gain too low"]
        channel["sensor"] = ", ".join(found) or "looks sound"
        if deafness := deafness_of(windows[0]):
            channel["sensor"] += f"; {deafness}"
        plots = [evidence.waveform(windows[0])]
        if len(readings.schema.band_hz):
            plots.append(evidence.spectrum(readings.schema, mean_of_known(readings.features, 0)))
        sections.append(Section(channel["name"], [channel["sensor"]], plots))
    if plot:
        names = [channel["name"] for channel in channels]
        are_phases = {channel["unit"] for channel in channels} == {AMPERES}
        groups = [names] if are_phases else [[name] for name in names]
        conclusions = [
            f"{own[0]}: " * (len(groups) > 1) + _conclusion(source, own) for own in groups
        ]
        write_report(plot, source.path.name, conclusions, sections)


def _conclusion(source: Source, channels: list[str]) -> str:
    from .diagnosis import diagnose_steps

    step = Step(replace(source, channels=channels, short_is_whole=True), "any")
    try:
        return next(diagnose_steps([step], Machine(), "")).conclusion
    except BadSignal as error:
        return f"Cannot say whether it is all right: {error}."
