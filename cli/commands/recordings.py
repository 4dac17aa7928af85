"""Commands that read recordings."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..app import app
from ..options import AsJson, Force, Note, with_settings
from ..output import done, print_json, print_table, progress
from ..settings import KAFKA, MODEL, POLICY, STORE, Settings

if TYPE_CHECKING:
    from ...signals.recordings.source import Source

Rate = Annotated[
    float | None, typer.Option("--sample-rate", "--rate", help="In Hz, if the file does not say.")
]
Rpm = Annotated[float | None, typer.Option(help="Shaft speed, if the file does not say.")]
Unit = Annotated[
    str, typer.Option(help="Such as g, mg, mm/s, A or 100 mV/g, if the file does not say.")
]
Channels = Annotated[
    list[str] | None, typer.Option("--channel", help="By name or number. Up to three times.")
]
BurstSamples = Annotated[int | None, typer.Option(help="If the file is bursts laid end to end.")]
BurstInterval = Annotated[
    float | None, typer.Option(help="Seconds from burst to burst, or from file to file.")
]
Motor = Annotated[str, typer.Option(help="Whose signal it is, when there is no plan.")]


@contextmanager
def reading_files() -> Iterator[None]:
    from ...signals.recordings.opening import keeping_last_open

    with keeping_last_open():
        yield


def source_of(
    path: Path,
    rate: float | None,
    rpm: float | None,
    unit: str,
    channels: list[str] | None,
    burst_samples: int | None = None,
    burst_interval: float | None = None,
) -> "Source":
    from ...signals.recordings.source import Source
    from ...signals.units import checked_unit

    return Source(
        path,
        rate,
        rpm,
        checked_unit(unit),
        tuple(channels or ()),
        None,
        burst_samples,
        burst_interval,
    )


@app.command()
@with_settings(*POLICY, *MODEL)
@reading_files()
def replay(
    settings: Settings,
    path: Annotated[Path, typer.Argument(help="A plan, a recording, or a folder of snapshots.")],
    as_json: AsJson = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report here.")] = None,
    data_dir: Annotated[
        Path | None, typer.Option(help="Start from, and keep, what is learned here.")
    ] = None,
    motor: Motor = "",
    rate: Rate = None,
    rpm: Rpm = None,
    unit: Unit = "",
    channels: Channels = None,
    burst_samples: BurstSamples = None,
    burst_interval: BurstInterval = None,
) -> None:
    """Back-test recordings. With no plan, learn from the start and judge the rest."""
    from ...signals.recordings.plan import steps_of

    source = source_of(path, rate, rpm, unit, channels, burst_samples, burst_interval)
    steps = steps_of(source, motor, settings.window)
    if report:
        report.touch()

    from ...console.reports.backtest import Backtest
    from ...monitor import Monitor
    from ...registry import open_store
    from ...stream import replay as replaying
    from .. import wiring

    policy = wiring.policy(settings)
    if steps[0].row is None:
        policy = replaying.policy_for(
            source, policy, shorten=settings.learn_windows == Settings.learn_windows
        )
    with wiring.sole_use(data_dir), progress("Replaying") as advance:
        registry = wiring.registry(settings, place=open_store(data_dir))
        backtest = Backtest(registry, with_figures=report is not None)
        for item in replaying.replay(Monitor(registry, policy), steps):
            if isinstance(item, replaying.Judged):
                backtest.add(item)
                advance(item.row - 1, len(steps))
            for line in replaying.lines(item) if as_json else ():
                print_json(line)
    if report:
        backtest.write(report, f"Replay of {path.name}")
    if not as_json:
        print(*backtest.conclusions(), "", sep="\n")
        print_table(backtest.motors())
        print("", *backtest.remarks(), "", sep="\n")
        print_table(backtest.alerts())


@app.command()
@reading_files()
def inspect(
    path: Annotated[Path, typer.Argument(help="A recording.")],
    as_json: AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(help="Write waveforms and spectra to this HTML file.")
    ] = None,
    rate: Rate = None,
    rpm: Rpm = None,
    unit: Unit = "",
    channels: Channels = None,
) -> None:
    """Say what a recording holds, and whether its sensor looks sound."""
    from ...console.reports.inspection import inspect as examine

    found = examine(source_of(path, rate, rpm, unit, channels), not as_json, plot)
    if as_json:
        return print_json(found)
    facts = [found["format"], found["rpm"] and f"{found['rpm']:g} rpm"]
    print(f"{path.name}: {', '.join(filter(None, facts))}")
    print_table(
        [
            {
                "channel": channel["name"],
                "samples": channel["samples"],
                "rate": f"{channel['sample_rate']:g} Hz"
                if channel["sample_rate"]
                else "not stated",
                "unit": channel["unit"]
                or (channel["unknown_unit"] and f"{channel['unknown_unit']}, not understood"),
                "first": ", ".join(f"{value:.7g}" for value in channel["first"]),
                "sensor": channel.get("sensor"),
            }
            for channel in found["channels"]
        ]
    )
    print()
    return print_table(found["parts"])


@app.command()
@with_settings(*STORE, *MODEL, "window")
@reading_files()
def teach(
    settings: Settings,
    name: Annotated[str, typer.Argument(help='The fault, new or known; or "normal".')],
    path: Annotated[Path, typer.Argument(help="A recording of it, or a folder of snapshots.")],
    motor: Annotated[
        str, typer.Option(help="The motor that it is from. It needs a baseline.")
    ] = "",
    sensor: str = "main",
    force: Force = False,
    note: Note = "",
    rate: Rate = None,
    rpm: Rpm = None,
    unit: Unit = "",
    channels: Channels = None,
    burst_samples: BurstSamples = None,
    burst_interval: BurstInterval = None,
) -> None:
    """Add shots from a file to a running system."""
    from ...monitor.commissioning import take_shots
    from ...monitor.state.summary import only_motor
    from ...stream.playback import batched
    from .. import wiring

    source = source_of(path, rate, rpm, unit, channels, burst_samples, burst_interval)
    source.check(settings.window)
    registry = wiring.registry(settings)
    windows = source.windows(motor or only_motor(registry.store), settings.window, sensor=sensor)
    done(
        registry.teach(
            name, take_shots(registry, batched(windows)), wiring.who(), note, force=force
        )
    )


@app.command()
@with_settings(*KAFKA, "partitions", "url", "token", "window")
@reading_files()
def send(
    settings: Settings,
    path: Annotated[
        Path | None, typer.Argument(help="A plan, a recording, or a folder of snapshots.")
    ] = None,
    simulate: Annotated[
        int, typer.Option(min=0, max=100_000, help="Send so many simulated motors instead.")
    ] = 0,
    seconds: Annotated[
        int | None, typer.Option(min=1, help="Of simulated signal. Without it, live for ever.")
    ] = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(help="Such as motor-2=unbalance, or motor-2=unbalance@300 for later."),
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="In real time, and not as fast as possible.")
    ] = False,
    motor: Motor = "",
    rate: Rate = None,
    rpm: Rpm = None,
    unit: Unit = "",
    channels: Channels = None,
    burst_samples: BurstSamples = None,
    burst_interval: BurstInterval = None,
) -> None:
    """Send recordings or simulated motors to Kafka, or with --url to a console."""
    from ...signals import JudderError
    from ...signals.recordings.plan import steps_of
    from ...stream import sending
    from .. import wiring

    if (path is None) == (not simulate):
        raise JudderError("give either a recording or --simulate with a number of motors")
    if path is None:
        blocks = sending.simulate(simulate, seconds, fault or [])
        with wiring.sender(settings) as sink:
            count = sending.send_blocks(sink, blocks, live or seconds is None)
    else:
        source = source_of(path, rate, rpm, unit, channels, burst_samples, burst_interval)
        steps = steps_of(source, motor, settings.window)
        with wiring.sender(settings) as sink:
            count = sending.send_steps(sink, steps, settings.window, live)
    print(f"Sent {count} blocks.")
