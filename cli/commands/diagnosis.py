"""The command that says what is wrong with a machine."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..app import app
from ..options import AsJson
from ..output import print_json, progress
from .recordings import (
    BurstInterval,
    BurstSamples,
    Channels,
    Rate,
    Rpm,
    Unit,
    reading_files,
    source_of,
)


@app.command()
@reading_files()
def diagnose(
    path: Annotated[Path, typer.Argument(help="A recording, a folder of snapshots, or a plan.")],
    as_json: AsJson = False,
    report: Annotated[
        Path | None, typer.Option(help="Write the marked spectra to this HTML file.")
    ] = None,
    rpm: Rpm = None,
    bearing: Annotated[
        str, typer.Option(help="Such as 6205, '9 x 7.94 on 39.04' or 'bpfo=3.58 bpfi=5.42'.")
    ] = "",
    poles: Annotated[int | None, typer.Option(help="The motor's.")] = None,
    rpm_rated: Annotated[float | None, typer.Option(help="From its nameplate.")] = None,
    rpm_max: Annotated[
        float | None, typer.Option(help="Its top speed, when there is no rpm.")
    ] = None,
    supply_hz: Annotated[float | None, typer.Option(help="Of the mains.")] = None,
    drive: Annotated[
        bool | None, typer.Option(help="Whether a variable-speed drive feeds it.")
    ] = None,
    rotor_bars: Annotated[int | None, typer.Option(help="How many.")] = None,
    gear_teeth: Annotated[int | None, typer.Option(help="Of the gear on its shaft.")] = None,
    belt_ratio: Annotated[
        float | None, typer.Option(help="The driven shaft's speed over its own.")
    ] = None,
    vanes: Annotated[int | None, typer.Option(help="Or blades, of what it drives.")] = None,
    machine_class: Annotated[
        str, typer.Option(help="medium- or large-, then rigid or flexible: for the ISO zone.")
    ] = "",
    rate: Rate = None,
    unit: Unit = "",
    channels: Channels = None,
    burst_samples: BurstSamples = None,
    burst_interval: BurstInterval = None,
) -> None:
    """Say what is wrong, how urgent it is and what to do, with no baseline and nothing taught."""
    from ...signals import Machine
    from ...signals.recordings.plan import steps_of

    motor = rpm_rated, rpm_max, poles, supply_hz, drive, rotor_bars
    machine = Machine(*motor, bearing, gear_teeth, belt_ratio, vanes)
    source = source_of(path, rate, rpm, unit, channels, burst_samples, burst_interval)

    from ...console.reports import diagnosis
    from ...console.reports.report import write_report
    from ...monitor.diagnosis.examining import SECONDS

    steps = steps_of(replace(source, short_is_whole=True), "", SECONDS)
    if report:
        report.touch()
    shown = []
    with progress("Diagnosing") as advance:
        for found in diagnosis.diagnose_steps(steps, machine, machine_class):
            if as_json:
                print_json(found.as_line())
            else:
                print(found.title, *found.lines(), sep="\n  ")
            if report and found.row <= diagnosis.MOST_REPORTED:
                shown.append(found)
            advance(found.row, len(steps))
    if report:
        told = [f"{f.step.source.path.name}: " * (len(steps) > 1) + f.conclusion for f in shown]
        write_report(report, f"Diagnosis of {path.name}", told, [f.section() for f in shown])
