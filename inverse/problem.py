"""What is to be back-analysed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Array
from damwright.inverse.parcel import Function

MAX_READINGS = 2000


@dataclass(frozen=True, eq=False)
class Problem:
    """`function` takes the parameters' values, in the order of `bounds`, and returns the computed readings.

    It may return more after them: quantities that have not been measured, among which the most telling is sought.
    """

    function: Function
    bounds: Mapping[str, Sequence[float]]
    observed: ArrayLike
    error: ArrayLike  # one standard deviation, for all readings or for each; 0 if they are free of noise
    # True if `function` is quick enough for a million calls; or an exact, quick form of it that takes values
    # (count, parameters) to readings (count, readings). Otherwise a surrogate stands in for it.
    cheap: bool | Callable[[Array], Array] = False
    start: Mapping[str, float] | None = None  # for the corrected Morris factor; default: mid-bounds
    response: int | None = None  # the output whose sensitivity weights the networks; default: the largest reading
    labels: Sequence[str] = ()  # of the outputs; default: their numbers
    # The readings (variants, readings) under each of several equally plausible loads, whose mean `function` gives.
    variants: Callable[[Array], Array] | None = None

    def readings(self) -> tuple[Array, Array]:
        """The observed values and their errors, checked."""
        observed, errors = np.array(self.observed, dtype=float).ravel(), np.array(self.error, dtype=float).ravel()
        if not 0 < len(observed) <= MAX_READINGS or not np.isfinite(observed).all():
            raise InputError("the readings cannot be used", f"Give 1 to {MAX_READINGS} numbers.", place="observations")
        if len(errors) not in (1, len(observed)) or not ((errors >= 0) & (errors < np.inf)).all():
            raise InputError("the errors cannot be used", "Give one, or one for each reading.", place="error")
        if errors.any() and not errors.all():
            raise InputError("some readings have an error and others none", "Give each one above 0.", place="error")
        return observed, np.broadcast_to(errors, observed.shape)

    def label(self, output: int) -> str:
        return self.labels[output] if output < len(self.labels) else f"output {output}"
