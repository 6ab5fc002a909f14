"""A refutation as the DIMACS and text LRAT files that outside checkers read."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from exactca.certificate import encoding
from exactca.certificate.steps import Blob, Refutation
from exactca.checker.lrat import ADD, checkable_proof, whole_lines
from exactca.runtime.clock import Clock
from exactca.runtime.files import atomic_write


def export_refutation(step: Refutation, folder: Path, stem: str) -> None:
    """Writes `stem.cnf` and `stem.lrat` in `folder`. It reads the proof once, unchecked."""
    proof = checkable_proof(step)
    variables = count = 0
    for clause in encoding.clauses(step.problem, step.rows):
        variables, count = max(variables, *map(abs, clause)), count + 1
    with atomic_write(folder / f"{stem}.cnf") as file:
        name = step.problem.array_name(step.rows)
        file.write(f"c {name}, exactca proof encoding {step.encoding}\n".encode())
        file.write(f"p cnf {variables} {count}\n".encode())
        file.writelines(_line([*clause, 0]) for clause in encoding.clauses(step.problem, step.rows))
    with atomic_write(folder / f"{stem}.lrat") as file:
        file.writelines(_text_lines(proof, count))


def _text_lines(proof: Blob, latest: int) -> Iterator[bytes]:
    """A text deletion starts with the id of the latest clause, which a binary one leaves out."""
    refuted = False
    for numbers in whole_lines(proof, Clock()):
        signed = np.where(numbers & 1, -(numbers >> 1), numbers >> 1).tolist()
        at = 0
        while at < len(signed) and not refuted:
            end = signed.index(0, at + 1)
            if numbers[at] == ADD:
                latest, refuted = signed[at + 1], end == at + 2
                end = signed.index(0, end + 1)
                yield _line(signed[at + 1 : end + 1])
            else:
                yield b"%d d " % latest + _line(signed[at + 1 : end + 1])
            at = end + 1


def _line(numbers: list[int]) -> bytes:
    return (b"%d " * len(numbers) % tuple(numbers))[:-1] + b"\n"
