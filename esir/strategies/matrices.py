"""Row-wise arithmetic on scipy's sparse matrices of float32."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from esir.records.counts import Floats

Matrix = Any
"""A scipy CSR matrix of float32, unless said otherwise."""
Flags = NDArray[np.bool_]
"""One for each row."""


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


def row_ranges(matrix: Matrix, cells: int) -> list[Matrix]:
    """The rows in even runs of at most about so many cells. They share the matrix's memory, as slices would not."""
    cuts = matrix.indptr.searchsorted(np.linspace(0, matrix.nnz, matrix.nnz // cells + 2)[1:-1])
    parts = []
    for first, last in pairwise([0, *cuts.tolist(), matrix.shape[0]]):
        part, bounds = sparse.csr_matrix((last - first, matrix.shape[1])), matrix.indptr[first : last + 1]
        span = slice(bounds[0], bounds[-1])
        part.data, part.indices, part.indptr = matrix.data[span], matrix.indices[span], bounds - bounds[0]
        parts.append(part)
    return parts


def dense_product(left: Matrix, right: Matrix) -> Floats:
    """`(left @ right).toarray()`, several times quicker. It holds every partial product, so `left` must be short."""
    # scipy would build a sparse result, in two passes. Here `toarray` does the adding, as it sums repeated cells.
    parts = right[left.indices]
    parts.data *= left.data.repeat(np.diff(parts.indptr))
    cells = (parts.data, parts.indices, parts.indptr[left.indptr])
    product: Floats = sparse.csr_matrix(cells, shape=(left.shape[0], right.shape[1])).toarray()
    return product
