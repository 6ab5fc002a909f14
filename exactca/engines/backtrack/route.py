"""A way to settle one question, which can be followed a turn at a time."""

from typing import Protocol

from exactca.certificate.steps import Step
from exactca.model.array import Cells
from exactca.runtime.clock import Clock


class Route(Protocol):
    @property
    def promise(self) -> float:
        """Routes compete by this: CPU seconds left, hopefully guessed. It is 0 until sampled."""

    @property
    def handicap(self) -> float:
        """A factor on the promise, against other routes, for work that cannot be sampled yet."""

    @property
    def seconds_left(self) -> float:
        """The sampled estimate of CPU seconds left, or infinity while there is none."""

    def turn(self, clock: Clock) -> Cells | Step | None:
        """Works for a while. Returns an array or a proof, or None if neither came yet."""
