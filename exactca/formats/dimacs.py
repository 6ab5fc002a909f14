"""DIMACS CNF files, and the answers that SAT solvers print."""

import re
from collections.abc import Iterable
from typing import IO

import numpy as np
from numpy.typing import NDArray

from exactca.model.errors import InputError

Block = NDArray[np.int32]  # clauses of one length, a row each

_LITERALS_AT_A_TIME = 1 << 16
_VERDICTS = {"SATISFIABLE": True, "SAT": True, "UNSATISFIABLE": False, "UNSAT": False}
_LITERAL = re.compile(r"-?[0-9]{1,10}")


def write_dimacs(
    file: IO[bytes], comment: str, variables: int, clauses: int, blocks: Iterable[Block]
) -> None:
    file.write(f"c {comment}\np cnf {variables} {clauses}\n".encode())
    for block in blocks:
        line = b"%d " * block.shape[1] + b"0\n"
        step = _LITERALS_AT_A_TIME // block.shape[1] + 1
        for start in range(0, len(block), step):
            part = block[start : start + step]
            file.write(line * len(part) % tuple(part.ravel().tolist()))


def read_model(text: str, source: str) -> list[int] | None:
    """The literals of a solver's model, or None if the solver says that there is none.

    Reads the competition format (`s` and `v` lines among any others), and MiniSat's result file
    (`SAT`, then bare literals), whose first line may be left out.
    """
    lines = [(n, words) for n, line in enumerate(text.splitlines(), 1) if (words := line.split())]
    tagged = any(words[0] in ("s", "v") for _, words in lines)
    literals: list[int] = []
    for number, words in lines:
        if words[0] == "s" or (not tagged and words[0] in _VERDICTS):
            verdict = _VERDICTS.get(words[-1])
            if verdict is None:
                raise InputError(f"{source}, line {number}: the solver gave no answer")
            if not verdict:
                return None
        elif words[0] == "v" if tagged else words[0] != "c":
            for word in words[tagged:]:
                if not _LITERAL.fullmatch(word):
                    raise InputError(
                        f"{source}, line {number}: {word[:40]!r} is not a literal; expected a "
                        "SAT solver's output, such as 's SATISFIABLE' and 'v 1 -2 0'"
                    )
                literals.append(int(word))
    if not literals:
        raise InputError(f"{source} holds no model; let the solver print its 'v' lines")
    if 0 in literals[:-1]:
        raise InputError(f"{source} holds more than one model, or a formula; give one model")
    return literals
