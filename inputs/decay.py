"""The first-order recurrence behind oscillators and exponential averages."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Number = TypeVar("Number", np.float64, np.complex128)


def decayed_sums(values: NDArray[Number], factor: complex) -> NDArray[Number]:
    """y[k] = values[k] + factor y[k - 1] along each row. It may overwrite `values`.

    A banded solve is as quick as the filters of `scipy.signal`, whose import takes longer than most uses.
    """
    from scipy.linalg import lapack

    solve = lapack.ztbtrs if np.iscomplexobj(values) else lapack.dtbtrs
    bands = np.full((2, values.shape[1]), -factor, values.dtype, order="F")
    return np.asarray(solve(bands, values.T, uplo="L", diag="U", overwrite_b=True)[0].T)
