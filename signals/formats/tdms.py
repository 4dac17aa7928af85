from collections import Counter
from pathlib import Path

import numpy as np
from nptdms import TdmsFile, log

from ..errors import BadSignal
from .table import Column, Table


def read(path: Path) -> Table:
    log.log_manager.set_level(100)  # its warnings would come on top of the refusal below
    file = TdmsFile.open(path)
    if file.file_status.incomplete_final_segment:
        raise BadSignal("it is cut short")
    channels = [
        c for group in file.groups() for c in group.channels() if c.dtype.kind in "iuf" and len(c)
    ]
    uses = Counter(channel.name for channel in channels)
    found = []
    for channel in channels:
        name = channel.name if uses[channel.name] == 1 else f"{channel.group_name}/{channel.name}"
        step = channel.properties.get("wf_increment")
        rate = 1 / step if step and step != 1 else None  # LabVIEW writes 1 for "not a waveform"
        unit = str(channel.properties.get("unit_string", ""))
        found.append((Column(name, len(channel), rate, unit), channel))
    began = next(
        (c.properties["wf_start_time"] for c in channels if "wf_start_time" in c.properties), None
    )
    start = None if began is None else (began - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return Table.of(found, start=float(start) if start and start > 0 else None)
