"""Sparse arithmetic against dense."""

import numpy as np
import pytest
from scipy import sparse

from esir.strategies.matrices import dense_product, row_ranges, unit_rows

DENSE = np.array([[0, 0, 0], [3, 0, 4], [0, 0, 0], [0, 2, 0], [1, 2, 2], [0, 0, 0]], np.float32)


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_matrix])
def test_rows_get_length_one_and_empty_ones_stay(layout):
    np.testing.assert_allclose(unit_rows(layout(DENSE)).toarray(), DENSE / np.array([[1, 5, 1, 2, 3, 1]]).T, rtol=1e-6)


def test_the_dense_product_is_the_product():
    assert dense_product(sparse.csr_matrix(DENSE), sparse.csr_matrix(DENSE.T)).tolist() == (DENSE @ DENSE.T).tolist()


@pytest.mark.parametrize("cells", [1, 2, 100])
def test_row_ranges_hold_every_row_once_and_copy_nothing(cells):
    matrix = sparse.csr_matrix(DENSE)
    parts = row_ranges(matrix, cells)
    assert np.concatenate([part @ np.eye(3) for part in parts]).tolist() == DENSE.tolist()
    assert all(np.shares_memory(part.data, matrix.data) for part in parts if part.nnz)
