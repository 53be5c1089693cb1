import numpy as np
import pytest

from memory_service.embedding.onnx_engine.graph import Graph, quantise
from memory_service.embedding.onnx_engine.models import Session

pytestmark = pytest.mark.slow


def test_damping_a_large_channel_leaves_the_product_as_it_was() -> None:
    chance = np.random.default_rng(0)
    inputs, matrix = chance.standard_normal((2, 64, 64), np.float32)
    inputs[:, 0] *= 100
    layer = quantise(matrix, np.abs(inputs).max(axis=0))
    assert np.abs(inputs * layer.damping).max() < np.abs(inputs).max() / 5
    error = (inputs * layer.damping) @ layer.steps * layer.scales - inputs @ matrix
    assert np.linalg.norm(error) < 0.01 * np.linalg.norm(inputs @ matrix)


@pytest.mark.parametrize("tokens", [1, 3, 40])
def test_the_largest_products_add_up_on_this_cpu(tokens):
    matrix = np.random.default_rng(0).choice(np.float32([1, 1, 1, -1]), (64, 64))
    graph = Graph(64)
    layer = graph.quantised_dense("tokens", quantise(matrix, np.ones(64, np.float32)), np.zeros(64, np.float32))
    [sums] = Session(graph.serialise([layer]), threads=1).run(np.ones((tokens, 64), np.float32), [0] * tokens)
    np.testing.assert_allclose(sums, np.tile(matrix.sum(axis=0), (tokens, 1)), rtol=0.02)
