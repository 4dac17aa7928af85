"""Getting samples to the device that reads them."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from ...signals import Array


def to_device(rows: list[Array], device: torch.device) -> Tensor:
    """Stacked, and still int16 if they were: that halves the copy to a GPU.

    There the copy runs on a stream of its own, alongside the work on the batch before.
    """
    if device.type == "cpu":
        return torch.from_numpy(np.array(rows))
    counts = all(row.dtype == np.int16 for row in rows)
    # torch keeps a pool of pinned buffers, and reuses none while a copy from it is under way.
    pinned = torch.empty(
        (len(rows), len(rows[0])), dtype=torch.int16 if counts else torch.float32, pin_memory=True
    )
    np.stack(rows, out=pinned.numpy())
    copying, working = _copy_stream(device), torch.cuda.current_stream(device)
    with torch.cuda.stream(copying):
        samples = pinned.to(device, non_blocking=True)
    working.wait_stream(copying)
    samples.record_stream(working)
    return samples


@cache
def _copy_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)
