"""Exact nearest-neighbour search, on FAISS."""

from functools import cache
from typing import Any

import faiss
import numpy as np

from ...signals import Array
from ..decisions.records import Metric

GPU_FROM = 5_000  # fewer vectors than this are searched before a GPU has been handed the query


class VectorIndex:
    """A flat index that never changes. Missing features, marked NaN, count as 0.

    >>> index = VectorIndex(np.array([[1, 0], [0, 1], [9, 9]]), "cosine")
    >>> index.nearest(np.array([[2, 1.5]]), count=2).tolist()
    [[2, 0]]
    """

    def __init__(self, vectors: Array, metric: Metric, gpu: int | None = None) -> None:
        self._metric = metric
        flat = faiss.IndexFlatIP if metric == "cosine" else faiss.IndexFlatL2
        self._index: Any = flat(vectors.shape[1])
        self.device = "cpu"
        if gpu is not None and len(vectors) >= GPU_FROM and faiss.get_num_gpus() > gpu:
            self._index = faiss.index_cpu_to_gpu(_gpu_resources(), gpu, self._index)
            self.device = "cuda"
        if vectors.size:  # FAISS cannot hold vectors of no length
            self._index.add(self._prepared(vectors))

    def nearest(self, queries: Array, count: int) -> Array:
        """Row numbers of up to `count` vectors for each query, nearest first."""
        count = min(count, self._index.ntotal)
        if not count:
            return np.empty((len(queries), 0), np.int64)
        return self._index.search(self._prepared(queries), count)[1]

    def _prepared(self, vectors: Array) -> Array:
        vectors = np.where(np.isfinite(vectors), vectors, 0).astype(np.float32, order="C")
        if self._metric == "cosine":
            faiss.normalize_L2(vectors)
        return vectors


@cache
def _gpu_resources() -> Any:
    return faiss.StandardGpuResources()
