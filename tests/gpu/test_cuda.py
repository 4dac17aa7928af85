"""These need a GPU, and neither Faust nor Redis."""

import faiss
import numpy as np
import pytest
import torch

from judder.embedding.encoders.files import load_encoder
from judder.evaluation.bench.timing import measure
from judder.registry.faults.index import GPU_FROM, VectorIndex
from judder.signals import Block, SimulatedMotor

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@needs_cuda
def test_readings_equal_the_cpus_over_several_overlapped_calls():
    blocks = [SimulatedMotor(f"m{n}", channels=1 + n % 3).block() for n in range(40)] * 40
    blocks.append(Block("float", np.random.default_rng(0).normal(size=12_000), 12_000, unit="g"))
    on_cpu, on_gpu = (load_encoder(device=device).read(blocks) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_gpu.features, on_cpu.features, atol=0.02)


@needs_cuda
def test_verdicts_equal_the_cpus():
    assert any("verdicts equal the CPU's" in line for line in measure(None, "cuda", motors=40))


@pytest.mark.skipif(not faiss.get_num_gpus(), reason="there is no GPU that FAISS can use")
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_a_large_index_moves_to_the_gpu_and_answers_the_same(metric):
    vectors, queries = np.split(
        np.random.default_rng(0).normal(size=(GPU_FROM + 50, 240)), [GPU_FROM]
    )
    on_gpu = VectorIndex(vectors, metric, gpu=0)
    assert on_gpu.device == "cuda"
    assert (on_gpu.nearest(queries, 3) == VectorIndex(vectors, metric).nearest(queries, 3)).all()


def test_the_benchmark_runs_on_the_cpu_too():
    assert "the whole monitor" in list(measure(None, "cpu", motors=20))[-1]
