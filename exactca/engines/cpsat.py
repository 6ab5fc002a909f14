"""The engine `cpsat`: a matrix model, on the CP-SAT solver of OR-Tools."""

from typing import ClassVar

from exactca.encodings import cpsat
from exactca.engines.protocol import Settings
from exactca.engines.untrusted import UntrustedSearch
from exactca.model.problem import Problem


class CpSatSearch(UntrustedSearch):
    NAME = "cpsat"
    CHOICES: ClassVar = {"symmetry": ("full", "none")}
    OPTIONS = tuple(CHOICES)

    def __init__(self, problem: Problem, rows: int, settings: Settings) -> None:
        cpsat.require_small(problem, rows)
        super().__init__(problem, rows, settings)
