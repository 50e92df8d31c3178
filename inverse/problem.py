"""What is to be back-analysed."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from damwright.inputs.errors import InputError, suggest
from damwright.inputs.quantities import Array
from damwright.inverse.spreads import Prior

MAX_READINGS = 2000
Function = Callable[[Array], Array]  # parameter values (parameters,) -> outputs


@dataclass(frozen=True, eq=False)
class Variation:
    """Another model that is about as plausible: one with other cells, say, or another value of a held number.

    Its difference from the problem's function, or from `base`, is `deviations` standard deviations of that error.
    """

    name: str
    function: Function
    deviations: float = 1.0
    base: "Variation | None" = None
    scatter: float = 0.1  # the share of its effect by which the real error may differ, from gauge to gauge
    version: str = ""  # stored runs are reused only under the same name and version

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}"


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
    start: Mapping[str, float] | None = None  # of the search, and of the corrected Morris factor; default: mid-bounds
    response: int | None = None  # the output whose sensitivity weights the networks; default: the largest reading
    labels: Sequence[str] = ()  # of the outputs; default: their numbers
    # The readings (variants, readings) under each of several equally plausible loads, whose mean `function` gives.
    variants: Callable[[Array], Array] | None = None
    gauges: Sequence[str] = ()  # of the readings, and of any later outputs; default: each is a gauge of its own
    series: Sequence[Hashable] = ()  # of the readings: what a gauge measured, such as "z"; default: one thing
    times: Sequence[float] = ()  # of the readings, in any unit; default: their order
    priors: Mapping[str, Prior] = field(default_factory=dict)  # by parameter; default: uniform within the bounds
    variations: Sequence[Variation] = ()

    def readings(self) -> tuple[Array, Array]:
        """The observed values and their errors, checked."""
        observed = np.array(self.observed, dtype=float).ravel()
        errors = np.array(self.error, dtype=float).ravel()
        if not 0 < len(observed) <= MAX_READINGS or not np.isfinite(observed).all():
            raise InputError("the readings cannot be used", f"Give 1 to {MAX_READINGS} numbers.", place="observations")
        if len(errors) not in (1, len(observed)) or not ((errors >= 0) & (errors < np.inf)).all():
            raise InputError("the errors cannot be used", "Give one, or one for each reading.", place="error")
        if errors.any() and not errors.all():
            raise InputError("some readings have an error and others none", "Give each one above 0.", place="error")
        for name in ("gauges", "series", "times"):
            if 0 < len(getattr(self, name)) < len(observed):
                raise InputError("there are fewer than readings", "Give one for each reading.", place=name)
        return observed, np.broadcast_to(errors, observed.shape)

    def label(self, output: int) -> str:
        return self.labels[output] if output < len(self.labels) else f"output {output}"

    def gauge(self, output: int) -> str:
        return self.gauges[output] if output < len(self.gauges) else self.label(output)


def check_priors(priors: Mapping[str, Prior], bounds: Mapping[str, Sequence[float]]) -> None:
    for name, prior in priors.items():
        place = f"parameters.{name}.prior"
        if name not in bounds:
            raise InputError(f"no parameter is named '{name}'", suggest(name, bounds), place=place)
        low, high = bounds[name]
        if not low <= prior.value <= high:
            cause = f"the prior's value of {prior.value:g} is outside the bounds"
            raise InputError(cause, "Give a `value` within them, or widen them.", place=place)
        if not prior.deviation > 0:
            raise InputError("the prior has no spread", "Give one above 0, or remove the parameter.", place=place)
        if prior.relative and low <= 0:
            raise InputError("a percentage needs bounds above 0", "Give the spread as a number.", place=place)
