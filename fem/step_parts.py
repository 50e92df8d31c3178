"""Cutting a load step into parts, whose sizes are continuous functions of their errors.

A step that is only just too long loses only a sliver. If it were halved, the results would jump at the value of a
parameter at which the cutting begins, and a back-analysis could not take differences across that value.
"""

SMALLEST_PART = 1 / 64


class StepParts:
    """`size` is the share of the step to try next, and `left` the share that is still to be applied."""

    def __init__(self) -> None:
        self.size = 1.0
        self.left = 1.0
        self._cuts = 0  # of the present part

    @property
    def smallest(self) -> bool:
        return self.size <= SMALLEST_PART

    def halve(self) -> None:
        self._cut(0.5)

    def accepts(self, error: float) -> bool:
        """Go on to the next part, or else shorten this one. `error` is 1 at its limit."""
        if error > 1 and not self.smallest:
            # Each further cut is deeper, in case the error hardly falls with the size.
            self._cut(max(0.5, (1 / error) ** (2 * 4**self._cuts)))
            return False
        growth = min(max(error, 0.25), 1.0) ** -0.5  # the error goes with the square of the size
        self.left -= self.size
        self.size = min(growth * self.size, self.left)
        self._cuts = 0
        return True

    def _cut(self, factor: float) -> None:
        self.size = max(factor * self.size, SMALLEST_PART)
        self._cuts += 1
