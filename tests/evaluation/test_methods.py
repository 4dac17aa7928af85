import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from scipy.io import savemat

from judder.embedding.encoders.files import load_encoder
from judder.evaluation import ablation, cwru, images, trainer
from judder.evaluation.corpus import at_shared_speeds, load_corpus, read_manifest
from judder.evaluation.methods import METHODS, Base
from judder.evaluation.protocol import OTHER_MACHINE, OTHER_POINT, SAME, _roc, compare, run, tiers
from judder.monitor import Policy
from judder.monitor.commissioning import take_shots
from judder.signals import Duty, JudderError, SimulatedMotor
from rig import Missing
from support import Plant, judder, states

CONDITIONS = ["normal", "faulty_bearing", "unbalance", "phase_loss", "misalignment"]


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder, rows = (
        tmp_path_factory.mktemp("manifest"),
        ["file,motor,label,sample_rate,rpm,load,unit"],
    )
    takes = [
        (motor, condition, speed)
        for motor in "ab"
        for condition in CONDITIONS
        for speed in (0.8, 1)
    ]
    for number, (motor, condition, speed) in enumerate([*takes, ("a", "normal", 0.5)]):
        block = SimulatedMotor(motor).block(Duty(speed, condition=condition), seconds=3)
        np.save(folder / f"{number}.npy", block.samples[0] * block.scale)
        rows.append(f"{number}.npy,{motor},{condition},12000,{block.rpm},0,g")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder / "manifest.csv"


@pytest.fixture(scope="module")
def corpus(manifest):
    return load_corpus(at_shared_speeds(read_manifest(manifest)))


@pytest.fixture(scope="module")
def base(corpus):
    return Base(corpus.train.of([0, 1, 2]), seed=0, epochs=8)


def test_no_tier_tests_on_what_it_trained_on(corpus):
    splits = dict(tiers(corpus))
    assert corpus.names[0] == "normal" and len(set(corpus.train.rpm)) == 4
    assert not {w[:32].tobytes() for w in corpus.train.inputs} & {
        w[:32].tobytes() for w in corpus.test.inputs
    }
    assert list(splits) == [SAME, OTHER_POINT, OTHER_MACHINE]
    for tier, fact in ((OTHER_POINT, "rpm"), (OTHER_MACHINE, "motor")):
        taught, tested = (
            set(getattr(part.of(range(1, 5)), fact))
            for part in (splits[tier].train, splits[tier].test)
        )
        assert taught and tested and not taught & tested


@pytest.mark.parametrize("name", METHODS)
def test_every_method_learns_its_base_and_takes_new_classes(corpus, base, name):
    outcome = run(METHODS[name](base, 5), corpus, [3, 4], seed=0)
    assert len(outcome.after_each_task) == 3 and outcome.after_each_task[0] > 55
    assert outcome.confusion.sum() == len(corpus.test)
    assert outcome.new > 20 or name == "ewc"


def test_fine_tuning_forgets_and_ewc_holds_on(corpus, base):
    tuned, consolidated = (
        run(METHODS[name](base, 5), corpus, [3, 4], seed=0) for name in ("fine-tune", "ewc")
    )
    assert tuned.old < tuned.after_each_task[0] - 20 and consolidated.old > tuned.old


def test_a_seed_decides_the_outcome(corpus):
    first, second = (compare(corpus, [("fspn", 1)], [3], epochs=1)["fspn", 1][0] for _ in range(2))
    assert (first.confusion == second.confusion).all()


def test_the_roc_counts_ties_as_half():
    false_alarms, true_alarms = _roc(np.array([1, 2, 2, 3.0]), np.array([False, False, True, True]))
    assert np.trapezoid(true_alarms, false_alarms) == 0.875


def test_the_same_recipe_learns_images():
    if not images.DEBIAN_FOLDER.is_dir():
        raise Missing("dataset-fashion-mnist is not installed")
    fashion = images.load_fashion()
    base = Base(
        fashion.train.of(range(5)), 0, 2, network=images.ImageNetwork, transform=images.rotated
    )
    assert ablation.episodes("sme", base, fashion, range(5, 10), shots=5)[0] > 50


def test_evaluate(manifest, tmp_path):
    arguments = (
        "--method",
        "default",
        "--shots",
        10,
        "--seeds",
        2,
        "--json",
        "--report",
        tmp_path / "report.html",
    )
    found = json.loads(judder("evaluate", manifest, *arguments).stdout)
    assert found["accuracy"] > 80 and found["auroc"] > 0.8 and found["left_out"] == 1
    assert all(found["tiers"].values())
    assert (tmp_path / "report.html").read_text().count("<div data-figure=") == 15


@pytest.mark.parametrize("recipe", ["episodic", "cosine"])
@pytest.mark.parametrize("kind", ["spectral", "cnn"])
def test_training_is_seeded_and_learns(manifest, kind, recipe):
    first, second = (
        trainer.train(manifest, kind, recipe, 2, 3, 0, "cpu", 0.25, lambda *_: None)
        for _ in range(2)
    )
    assert first.encoder.fingerprint == second.encoder.fingerprint != load_encoder().fingerprint
    assert first.after >= max(first.before, 60)


def test_the_papers_own_setup_is_served_on_the_stream(manifest, tmp_path):
    file = tmp_path / "cnn.safetensors"
    judder("train", manifest, "--encoder", "cnn", "--epochs", 10, "--out", file)
    assert "already there" in judder("train", manifest, "--out", file, status=1).stderr
    plant = Plant(policy=Policy(512 / 12_000, 200, 0), encoder=partial(load_encoder, file))
    plant.run("a", 10)
    for condition in ("faulty_bearing", "phase_loss"):
        plant.registry.teach(
            condition,
            take_shots(
                plant.registry, [[plant.motor("a").block(Duty(condition=condition))]], 512 / 12_000
            ),
            force=True,
        )
    results = plant.run("a", 2, "phase_loss")
    assert plant.registry.log.knowledge.setup.metric == "euclidean" and len(results.verdicts) == 46
    assert {verdict.nearest for verdict in results.verdicts} == {"phase_loss"}
    assert "phase_loss" in states(results)


def test_data_is_downloaded_checked_and_resumed(tmp_path, stack):
    (mirror := tmp_path / "mirror").mkdir()
    for number in (first + load for first in cwru.FIRST_FILES.values() for load in range(4)):
        channels = {
            f"X{number:03}_{end}_time": np.random.default_rng(number).normal(size=(12_000, 1))
            for end in ("DE", "FE")
        }
        savemat(mirror / f"{number}.mat", channels)
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=mirror)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stack.callback(server.shutdown)
    url, folder = f"http://127.0.0.1:{server.server_port}", tmp_path / "cwru"

    assert "105.mat: its checksum is" in judder("data", folder, "--url", url, status=1).stderr
    (mirror / "97.mat").unlink()
    (folder / "SHA256SUMS").write_text(
        (folder / "SHA256SUMS").read_text().replace("105.mat", "other")
    )
    assert len(read_manifest(cwru.download(folder, url, lambda *_: None, known_sums={}))) == 40
    (folder / "98.mat").write_bytes(b"damaged")
    (mirror / "98.mat").write_bytes(b"<html>moved</html>")
    with pytest.raises(JudderError, match=r"98.mat: its checksum"):
        cwru.download(folder, url, lambda *_: None, known_sums={})


@pytest.mark.parametrize(("name", "least"), [("ottawa", 99), ("cwru", 99), ("adi", 72)])
def test_the_default_on_real_recordings(samples, name, least):
    corpus = load_corpus(
        at_shared_speeds(read_manifest(samples / "recordings" / name / "manifest.csv"))
    )
    outcomes = compare(corpus, [("default", 10)], range(5), every_task=False)["default", 10]
    assert np.mean([outcome.accuracy for outcome in outcomes]) >= least
