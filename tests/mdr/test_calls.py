import numpy as np
import pytest

from mdr_spark.mdr.calls import BitPicker


@pytest.mark.parametrize("n_bytes", [1, 63, 64, 65, 700])
def test_picked_bits_are_those_that_plain_indexing_gives(n_bytes):
    rng = np.random.default_rng(n_bytes)
    positions = rng.permutation(8 * n_bytes)[: 6 * n_bytes].reshape(2, -1)
    positions[0, ::5] = -1
    pick = BitPicker(positions)
    for n_rows in 64, 1, 37:  # a call must not see what the one before left
        rows = rng.integers(256, size=(n_rows, n_bytes), dtype=np.uint8)
        picked = np.unpackbits(pick(rows).view(np.uint8), axis=-1, count=positions.shape[1], bitorder="little")
        expected = np.unpackbits(rows, axis=1, bitorder="little")[:, positions]
        np.testing.assert_array_equal(picked[:, positions >= 0], expected[:, positions >= 0])
