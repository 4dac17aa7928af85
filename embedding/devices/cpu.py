"""A device that NumPy works on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...signals import Array

Tensor = Any  # an array on some device


@dataclass(frozen=True)
class Device:
    """The CPU. NumPy is quicker there than torch, which also takes seconds to import."""

    name: str = "cpu"  # as torch knows it

    @property
    def gpu(self) -> int | None:
        kind, _, number = self.name.partition(":")
        return int(number or 0) if kind == "cuda" else None

    @property
    def samples_a_call(self) -> int:
        """A CPU is quickest on what fits its cache, a GPU on as much as it can get."""
        return 768_000 if self.gpu is None else 16_000_000

    @property
    def xp(self) -> Any:
        return np

    @property
    def fft(self) -> Any:
        from scipy import fft  # twice as quick as NumPy's

        return fft

    def put(self, values: Array) -> Tensor:
        """A constant, in single precision."""
        return values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)

    def put_sparse(self, matrix: Any) -> Tensor:
        return matrix.astype(np.float32)

    def stack(self, rows: list[Array]) -> Tensor:
        """As a new table of single precision."""
        return np.array(rows, np.float32)

    def full(self, shape: tuple[int, ...], value: float) -> Tensor:
        return self.xp.full(shape, value, dtype=self.xp.float32, device=self.name)

    def fetch(self, values: Tensor) -> Array:
        return values

    def cast(self, values: Tensor, dtype: Any) -> Tensor:
        return values.astype(dtype)

    def gather(self, table: Tensor, columns: Tensor) -> Tensor:
        """For each row, its own columns."""
        return table.take(columns + np.arange(0, table.size, table.shape[1])[:, None])


CPU = Device()
