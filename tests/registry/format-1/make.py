"""Writes a small example of everything that is stored. For a new format, copy this folder."""

import gzip
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent.parent))

from judder.embedding.files import save_encoder  # noqa: E402
from judder.registry.backup import back_up  # noqa: E402
from judder.registry.library import export_faults  # noqa: E402
from judder.stream import wire  # noqa: E402
from support import Plant  # noqa: E402

with TemporaryDirectory() as folder:
    plant = Plant(folder).commission(*"abcd", rate=4000)
    registry = plant.registry
    registry.label(plant.alert("a", "unbalance", 4).id, "fault", "unbalance")
    registry.label(plant.alert("b", "voltage_unbalance", 4).id, "normal")
    registry.configure({"a": {"area": "north", "rpm": 1480}})
    registry.relearn("d")
    registry.acknowledge(plant.alert("c", "misalignment", 4).id)
    plant.run("d", 5)
    back_up(registry.store, HERE / "backup.judder")
    export_faults(registry, HERE / "faults.judder")
    save_encoder(registry.encoder, HERE / "encoder.safetensors")
    (HERE / "block.bin").write_bytes(wire.encode(plant.motor("a").block()))
    registry.store.close()
    (HERE / "judder.sqlite.gz").write_bytes(
        gzip.compress(Path(folder, "judder.sqlite").read_bytes())
    )
