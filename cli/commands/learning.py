"""Training, evaluation and benchmarks."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..app import app
from ..options import AsJson, with_settings
from ..output import print_json, print_table, progress
from ..settings import Settings

Manifest = Annotated[
    Path, typer.Argument(help="A sheet of recordings: file, motor, label, sample_rate, rpm, load.")
]
Shots = Annotated[int, typer.Option(min=1, max=1000, help="Examples of each new class.")]
Epochs = Annotated[int, typer.Option(min=1, max=10_000)]


@app.command()
@with_settings("device", "window")
def train(
    settings: Settings,
    manifest: Manifest,
    out: Annotated[Path, typer.Option("--out", "-o", help="The file to write.")] = Path(
        "encoder.safetensors"
    ),
    encoder: Annotated[
        Literal["spectral", "cnn"], typer.Option(help="The default's weights, or the paper's CNN.")
    ] = "spectral",
    recipe: Annotated[
        Literal["episodic", "cosine"],
        typer.Option(help="Russell and Wang's, or Saboo and Subramanian's."),
    ] = "episodic",
    shots: Shots = 5,
    epochs: Epochs = 30,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    overwrite: Annotated[
        bool, typer.Option("--replace", help="Overwrite the file if it is there.")
    ] = False,
) -> None:
    """Train an encoder on labelled recordings."""
    from ...signals import JudderError

    if out.exists() and not overwrite:  # a registry may depend on that very file
        raise JudderError(f"{out} is already there: choose another --out, or give --replace")
    if not out.parent.is_dir():
        raise JudderError(f"there is no folder {out.parent}")

    from ...embedding.encoders.files import save_encoder
    from ...evaluation import trainer

    with progress("Training") as advance:
        trained = trainer.train(
            manifest,
            encoder,
            recipe,
            shots,
            epochs,
            seed,
            settings.device,
            settings.window,
            advance,
        )
    save_encoder(trained.encoder, out, recipe=recipe, seed=str(seed))
    print(f"Wrote {trained.encoder.fingerprint} to {out}.")
    print(f"Held-out accuracy: {trained.before:.1f}% before, {trained.after:.1f}% after.")


@app.command()
@with_settings("device")
def evaluate(
    settings: Settings,
    manifest: Manifest,
    method: Annotated[
        list[str] | None,
        typer.Option(
            help="default, fspn, static, fine-tune, ewc, single-model, cosine, self-supervised, "
            "ensemble, sme, divergence, minirocket, or all. May be repeated."
        ),
    ] = None,
    shots: Shots = 10,
    seeds: Annotated[int, typer.Option(min=1, max=1000)] = 5,
    base_classes: Annotated[int, typer.Option(min=2, help="Known from the start.")] = 4,
    epochs: Epochs = 30,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare methods on labelled recordings, under the papers' protocol."""
    from ...console.reports.report import Section, write_report
    from ...embedding.devices import pick_device
    from ...evaluation import results
    from ...evaluation.methods import METHODS

    names = list(METHODS if method == ["all"] else dict.fromkeys(method or ["default"]))
    if report:
        report.touch()
    with progress("Evaluating") as advance:
        device = pick_device(settings.device).name
        found = results.evaluate(
            manifest,
            names,
            shots,
            seeds,
            advance,
            base_classes=base_classes,
            epochs=epochs,
            device=device,
        )
    if report:
        sections = [
            Section(t.capitalize(), [], found.plots(t), found.table(t)) for t in found.outcomes
        ]
        write_report(report, f"{shots} shots, {seeds} seeds: {manifest}", [], sections)
    if as_json:
        return print_json(found.summary())
    if found.left_out:
        print(f"Left out {found.left_out} recordings at speeds that only one condition has.")
    return print_table(found.table())


@app.command()
@with_settings("device", "encoder")
def bench(
    settings: Settings, motors: Annotated[int, typer.Option(min=20, max=100_000)] = 500
) -> None:
    """Time the encoder and the monitor on simulated motors. Needs no servers."""
    from ...evaluation.bench.timing import measure

    for line in measure(settings.encoder, settings.device, motors):
        print(line, flush=True)


@app.command()
def data(
    folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("cwru"),
    url: Annotated[str, typer.Option(help="A mirror to use in place of the publisher.")] = "",
) -> None:
    """Download the public CWRU bearing recordings, with a manifest."""
    from ...evaluation import cwru

    with progress("Downloading") as advance:
        manifest = cwru.download(folder, url or cwru.URL, advance)
    print(f"From Case Western Reserve University. Try: judder evaluate {manifest}")
