import numpy as np
import pytest

from aebook.evaluation.errors import BATCH_SIZE, mse_of, sse_of
from aebook.theory import losses


@pytest.mark.parametrize("n", [1, BATCH_SIZE, 2 * BATCH_SIZE + 1])
def test_sse_of_in_batches_matches_unbatched(n):
    targets, inputs = np.random.default_rng(n).standard_normal((2, n, 3))

    def reconstruct(x):
        return np.stack([x / 2, -x])

    assert sse_of(reconstruct, targets) == pytest.approx(losses.sse(targets, reconstruct(targets)))
    assert mse_of(reconstruct, targets, inputs) == pytest.approx(
        losses.mse(targets, reconstruct(inputs))
    )


def test_sse_of_batches_rows_and_scales_columns():
    batch_sizes = []

    def record_batch_size_and_return_zeros(rows):
        batch_sizes.append(len(rows))
        return 0 * rows

    x = np.tile([6.0, 20.0], (2 * BATCH_SIZE + 1, 1))
    assert set(sse_of(record_batch_size_and_return_zeros, x, scale=np.array([2, 5]))) == {
        3**2 + 4**2
    }
    assert batch_sizes == [BATCH_SIZE, BATCH_SIZE, 1]
    assert mse_of(record_batch_size_and_return_zeros, x) == (6**2 + 20**2) / 2
