import numpy as np
import pytest

from genbound.data.identifiers import numbers_the_rows


@pytest.mark.parametrize("n", [30, 100, 1_000])
def test_independent_draws_are_never_taken_for_row_numbers(n):
    rng = np.random.default_rng(n)
    ranges = [n // 2, n, 2 * n, 10 * n, n**2, 2**60]
    columns = [rng.integers(m, size=n).astype(float) for m in ranges for _ in range(100)]
    assert not any(map(numbers_the_rows, columns))
