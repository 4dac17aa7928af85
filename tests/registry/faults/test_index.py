import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judder.registry.faults.index import VectorIndex
from judder.registry.faults.sme import fit_weights


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@given(st.integers(0, 2**32), st.integers(1, 300), st.sampled_from(["cosine", "euclidean"]))
def test_answers_equal_a_brute_force_search(seed, size, metric):
    random = np.random.default_rng(seed)
    vectors, queries = random.normal(size=(size, 24)), random.normal(size=(30, 24))
    queries[:, :3] = np.nan
    plain = np.nan_to_num(queries)
    distances = (
        -unit(plain) @ unit(vectors).T
        if metric == "cosine"
        else np.linalg.norm(plain[:, None] - vectors, axis=2)
    )
    found = VectorIndex(vectors, metric).nearest(queries, 5)
    np.testing.assert_allclose(
        np.take_along_axis(distances, found, 1), np.sort(distances)[:, :5], atol=1e-4
    )


def test_an_empty_index_finds_nothing():
    assert VectorIndex(np.empty((0, 4)), "cosine").nearest(np.ones((2, 4)), 3).shape == (2, 0)


def test_sme_favours_what_sets_a_class_apart_and_the_penalty_pushes_it_from_older_ones():
    shots = np.random.default_rng(0).normal([4, 4, 2, 0], 0.1, (10, 4))
    older = np.array([[4.0, 4, 0, 2]])
    weights = fit_weights(shots, older)
    assert weights[2] > weights[:2].max()
    assert unit(weights * shots.mean(0)) @ unit(older[0]) < unit(shots.mean(0)) @ unit(older[0])
    assert fit_weights(shots, older[:0]) == pytest.approx(0.5)
