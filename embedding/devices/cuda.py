"""A device that torch works on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...signals import Array
from .cpu import CPU, Device


@dataclass(frozen=True)
class TorchDevice(Device):
    """A GPU; or the CPU, to try the same code where there is none."""

    @property
    def xp(self) -> Any:
        return torch

    @property
    def fft(self) -> Any:
        return torch.fft

    def put(self, values: Array) -> Tensor:
        return torch.from_numpy(CPU.put(values)).to(self.name)

    def put_sparse(self, matrix: Any) -> Tensor:
        entries = matrix.tocoo()
        places, values = torch.from_numpy(np.array(entries.coords)), self.put(entries.data)
        return torch.sparse_coo_tensor(
            places, values, matrix.shape, device=self.name, check_invariants=True
        ).coalesce()

    def stack(self, rows: list[Array]) -> Tensor:
        """Counts stay int16 until they are on a GPU, which halves the copy. It runs on a stream of
        its own, alongside the work on the batch before."""
        if self.gpu is None:
            return torch.from_numpy(CPU.stack(rows))
        dtype = torch.int16 if all(row.dtype == np.int16 for row in rows) else torch.float32
        # torch keeps a pool of pinned buffers, and reuses none while a copy from it is under way.
        pinned = torch.empty((len(rows), len(rows[0])), dtype=dtype, pin_memory=True)
        np.stack(rows, out=pinned.numpy())
        working = torch.cuda.current_stream(self.name)
        with torch.cuda.stream(self._copying):
            samples = pinned.to(self.name, non_blocking=True)
        working.wait_stream(self._copying)
        samples.record_stream(working)
        return samples.float()

    def fetch(self, values: Tensor) -> Array:
        return values.cpu().numpy()

    def cast(self, values: Tensor, dtype: Any) -> Tensor:
        return values.to(dtype)

    def gather(self, table: Tensor, columns: Tensor) -> Tensor:
        return table.gather(1, columns)

    @cached_property
    def _copying(self) -> torch.cuda.Stream:
        return torch.cuda.Stream(self.name)
