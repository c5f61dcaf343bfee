"""A small system, and writers that lay it out as other programs do."""

from pathlib import Path

import numpy as np
import scipy.sparse as sp

import sparsa

GENERAL = sp.csr_array(sp.diags([-1.0, 4.5, -2.0], [-1, 0, 1], (6, 6)))
SYMMETRIC = sp.csr_array(GENERAL + GENERAL.T)
B = np.arange(6) + 0.5


def dense(stored):
    return np.asarray(stored.to_dense()) if isinstance(stored, sparsa.Csr) else stored


def triplets(matrix, base=1, line="{} {} {}"):
    coo = sp.coo_array(matrix)
    entries = zip(coo.row + base, coo.col + base, coo.data, strict=True)
    return "".join(line.format(*entry) + "\n" for entry in entries)


def petsc(*objects, integer=">i4"):
    """Sparse matrices, dense ones in the native format, and vectors."""
    content = b""
    for each in objects:
        if sp.issparse(each):
            each = sp.csr_array(each)
            head = [1211216, *each.shape, each.nnz, *np.diff(each.indptr), *each.indices]
            values = each.data
        else:
            head = [1211216, *each.shape, -1] if each.ndim == 2 else [1211214, len(each)]
            values = each
        content += np.array(head, integer).tobytes()
        content += values.astype(values.dtype.newbyteorder(">")).tobytes()
    return content


def write_hypre(stem, content, cuts=(0, 3, 3, 6), base=0):
    for rank, (first, end) in enumerate(zip(cuts, cuts[1:], strict=False)):
        span = f"{first + base} {end + base - 1}"
        if sp.issparse(content):
            own = sp.diags(1.0 * np.isin(np.arange(6), range(first, end))) @ content
            text = f"{span} {span}\n" + triplets(own, base, "{} {} {:.14e}")
        else:
            lines = [f"{i + base} {content[i]:.14e}\n" for i in range(first, end)]
            text = f"{span}\n" + "".join(lines)
        with open(f"{stem}.{rank:05}", "w") as file:
            file.write(text)


def amgx(matrix, properties, *tail, base=1):
    head = f"%%MatrixMarket matrix coordinate real general\n%%NVAMG {properties}\n"
    size = "{} {} {}\n".format(*matrix.shape, matrix.nnz)
    return head + size + triplets(matrix, base) + "".join(f"{each}\n" for each in tail)


def read(content, **options):
    Path("file").write_bytes(content if isinstance(content, bytes) else content.encode())
    return dense(sparsa.read("file", **options))


def same(found, expected):
    expected = expected.toarray() if sp.issparse(expected) else expected.reshape(len(expected), -1)
    np.testing.assert_array_equal(dense(found), expected, strict=True)
