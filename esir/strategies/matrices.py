"""Row-wise arithmetic on scipy's sparse matrices of float32."""

from typing import Any

import numpy as np
from scipy import sparse

from esir.records.counts import Floats

Matrix = Any
"""A scipy CSR matrix of float32, unless said otherwise."""


def with_values(matrix: Matrix, values: Floats) -> Matrix:
    """The same cells with other values. The matrix may be CSR or CSC."""
    return type(matrix)((values.astype(np.float32, copy=False), matrix.indices, matrix.indptr), shape=matrix.shape)


def row_sums(matrix: Matrix) -> Floats:
    """The sum of each row. The matrix may be CSR or CSC."""
    sums: Floats = matrix @ np.ones(matrix.shape[1], np.float32)
    return sums


def divided_rows(matrix: Matrix, divisors: Floats) -> Matrix:
    """Each row divided by its own number, unless that is 0. The matrix may be CSR or CSC."""
    divisors = np.where(divisors > 0, divisors, 1)
    by_cell = divisors.repeat(np.diff(matrix.indptr)) if matrix.format == "csr" else divisors.take(matrix.indices)
    return with_values(matrix, matrix.data / by_cell)


def unit_rows(matrix: Matrix) -> Matrix:
    """Each row at length 1. An empty row stays empty. The matrix may be CSR or CSC."""
    return divided_rows(matrix, np.sqrt(row_sums(with_values(matrix, matrix.data**2))))


def dense_product(left: Matrix, right: Matrix) -> Floats:
    """`(left @ right).toarray()`, several times quicker. It holds every partial product, so `left` must be short."""
    # scipy would build a sparse result, in two passes. Here `toarray` does the adding, as it sums repeated cells.
    parts = right[left.indices]
    parts.data *= left.data.repeat(np.diff(parts.indptr))
    cells = (parts.data, parts.indices, parts.indptr[left.indptr])
    product: Floats = sparse.csr_matrix(cells, shape=(left.shape[0], right.shape[1])).toarray()
    return product
