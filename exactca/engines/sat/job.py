"""What the engine asks of its child process."""

from typing import NamedTuple

PROOF = "proof"  # as an encoding: the frozen one, with an LRAT proof
WALK = "walk"
PROVER = "cadical195"


class Job(NamedTuple):
    levels: str | None  # None for a problem that is not plain, which is pickled on standard input
    strength: int
    rows: int
    seed: int
    encoding: str
    symmetry: str
    solver: str
    command: list[str]  # if not empty, it stands in for the solver
