import numpy as np

from memory_service.embedding.onnx_engine.graph import overflow_test_graph
from memory_service.embedding.onnx_engine.quantise import quantise
from memory_service.embedding.onnx_engine.session import OVERFLOW_TEST_WIDTH, Session, signed_weights_overflow


def test_damping_a_large_channel_leaves_the_product_as_it_was() -> None:
    chance = np.random.default_rng(0)
    inputs, matrix = chance.standard_normal((2, 64, 64), np.float32)
    inputs[:, 0] *= 100
    layer = quantise(matrix, np.abs(inputs).max(axis=0))
    assert np.abs(inputs * layer.damping).max() < np.abs(inputs).max() / 5
    error = (inputs * layer.damping) @ layer.steps * layer.scales - inputs @ matrix
    assert np.linalg.norm(error) < 0.01 * np.linalg.norm(inputs @ matrix)


def test_the_largest_products_add_up_on_this_cpu() -> None:
    graph = overflow_test_graph()
    session = Session(graph, threads=1, unsigned_weights=signed_weights_overflow(graph))
    [sums] = session.run(np.ones((3, OVERFLOW_TEST_WIDTH), np.float32), [0] * 3)
    np.testing.assert_allclose(sums, OVERFLOW_TEST_WIDTH, rtol=1e-4)
