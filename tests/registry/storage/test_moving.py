"""Backups, fault libraries, new encoders, and the formats that users have stored."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from judder.embedding.encoders.files import load_encoder
from judder.monitor import Monitor
from judder.monitor.state.summary import read_summaries
from judder.monitor.state.trends import read_trend
from judder.registry import Registry, open_store
from judder.registry.errors import Conflict, NotFound, Refused, StoreUnusable
from judder.registry.library import export_faults, import_faults, reembed
from judder.registry.storage.backup import back_up, restore
from judder.signals import JudderError
from judder.stream.client import wire
from support import QUICK, Plant, interruptions, states, untrained_cnn

STORED = Path(__file__).parents[1] / "format-1"


@pytest.fixture
def taught(place):
    plant = Plant(place).commission("a", "b")
    plant.teach("a", "faulty_bearing")
    return plant


def test_a_backup_moves_between_the_modes(taught, place, tmp_path, redis_server):
    back_up(taught.registry.store, tmp_path / "backup")
    other = redis_server.url if isinstance(place, Path) else tmp_path / "other"
    restore(open_store(other), tmp_path / "backup")
    assert read_trend(open_store(other), "a") == read_trend(taught.registry.store, "a")
    taught.monitor = Monitor(Registry(other), QUICK)
    assert states(taught.run("b", 3, "faulty_bearing")) == {"faulty_bearing"}
    assert not interruptions(taught.run("a", 10, "faulty_bearing"))
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0


def test_nothing_is_overwritten_by_mistake(taught, tmp_path):
    store, file = taught.registry.store, tmp_path / "backup"
    back_up(store, file)
    with pytest.raises(NotFound, match="nothing to back up"):
        back_up(Plant().registry.store, file)
    taught.registry.rename("faulty_bearing", "later")
    with pytest.raises(Refused, match="--replace"):
        restore(store, file)
    whole = file.read_bytes()
    for damaged in (
        whole[:-9],
        whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:],
        b"",
        gzip.compress(b"judder backup 99\n"),
    ):
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(JudderError, match=r"not a whole Judder backup|upgrade Judder"):
            restore(store, tmp_path / "damaged", replace=True)
    assert Registry(store).log.knowledge.find_fault("later")
    restore(store, file, replace=True)
    assert [fault.name for fault in Registry(store).log.knowledge.faults] == ["faulty_bearing"]


def test_a_half_restored_store_is_not_backed_up(taught, tmp_path, monkeypatch):
    store, file = taught.registry.store, tmp_path / "backup"
    back_up(store, file)
    good, commit = file.read_bytes(), store.commit

    def dying(writes):
        commit(writes)
        if "log/2" in writes.put:
            raise KeyboardInterrupt

    monkeypatch.setattr(store, "commit", dying)
    with pytest.raises(KeyboardInterrupt):
        restore(store, file, replace=True)
    with pytest.raises(StoreUnusable, match="did not finish"):
        back_up(store, file)
    assert file.read_bytes() == good


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a draft has a name")
def test_a_killed_backup_leaves_nothing_behind(tmp_path):
    program = (
        "import os, pathlib; from judder.registry.storage.archive import write_archive;"
        "write_archive(pathlib.Path('backup'), 'backup', (os.kill(os.getpid(), 9) for _ in '1'))"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -9
    assert not list(tmp_path.iterdir())


def test_a_fault_library_goes_to_another_plant(taught, tmp_path):
    assert export_faults(taught.registry, tmp_path / "faults") == 1
    other = Plant().commission("z")
    for _ in range(2):
        import_faults(other.registry, tmp_path / "faults")
    assert states(other.run("z", 3, "faulty_bearing")) == {"faulty_bearing"}
    assert [len(p) for p in other.registry.log.knowledge.prototypes_by_fault.values()] == [1]


def test_a_new_encoder_is_rolled_out_at_once_and_can_be_taken_back(taught, place):
    torch.manual_seed(0)
    cnn, old = untrained_cnn(), taught.monitor
    with pytest.raises(StoreUnusable, match="judder reembed"):
        Monitor(Registry(place, lambda: cnn))
    entry = reembed(Registry(place, lambda: cnn))
    with pytest.raises(StoreUnusable, match=cnn.fingerprint):
        taught.run("b", 1)
    taught.monitor = Monitor(Registry(place, lambda: cnn), QUICK)
    verdict = taught.run("a", 1, "faulty_bearing").verdicts[0]
    assert (verdict.nearest, verdict.encoder) == ("faulty_bearing", cnn.fingerprint)
    assert states(taught.run("b", 3)) == {"normal"}

    later = taught.monitor.registry.label(
        taught.alert("b", "unbalance").id, "fault", "unbalance", force=True
    )
    with pytest.raises(Conflict, match="mix two encoders"):
        taught.registry.undo(entry.version)
    taught.registry.undo(later.version)
    taught.registry.undo(entry.version)
    taught.monitor = old
    assert states(taught.run("b", 3, "faulty_bearing")) == {"faulty_bearing"}


@pytest.mark.parametrize("kept_as", ["sqlite", "backup"])
def test_format_1_opens_whole(kept_as, tmp_path):
    """The files come from format-1/make.py. They are never made again."""
    if kept_as == "sqlite":
        with (
            gzip.open(STORED / "judder.sqlite.gz") as packed,
            (tmp_path / "judder.sqlite").open("wb") as file,
        ):
            shutil.copyfileobj(packed, file)
    else:
        restore(open_store(tmp_path), STORED / "backup.judder")
    plant = Plant(tmp_path)
    registry = plant.registry
    assert [entry.action for entry in registry.log.history()] == [
        "acknowledge",
        "relearn",
        "configure",
        "label",
        "label",
        "setup",
    ]
    assert len(read_summaries(registry.store)) == 4 and read_trend(registry.store, "a")
    (waiting,) = registry.alerts.page(inbox=True)
    assert (waiting.status(registry.log.knowledge), len(registry.alerts.shots(waiting))) == (
        "acknowledged",
        4,
    )
    for name in "abd":
        plant.motor(name, rate=4000, start=1000)
    assert states(plant.run("a", 3, "unbalance")) == {"unbalance"}
    assert states(plant.run("b", 3, "voltage_unbalance")) == {"normal"}
    assert plant.run("d", 1).verdicts[0].progress == 0.25


def test_format_1_files_open():
    registry = Registry(encoder=lambda: load_encoder(STORED / "encoder.safetensors"))
    assert import_faults(registry, STORED / "faults.judder").summary.startswith("imported 1 faults")
    block = wire.decode((STORED / "block.bin").read_bytes()).block
    assert (block.motor, block.rate, block.unit, block.samples.shape) == ("a", 4000, "g", (1, 4000))
