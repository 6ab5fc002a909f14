"""Builds gates, and turns the ones that must hold into clauses."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, groupby, product
from math import prod

from exactca.model.errors import TooLarge
from exactca.model.logic import Clause, Logic

MAX_LITERALS = 3_000_000  # in all gates
_SPREAD = 32  # clauses into which an "or" is multiplied out, before gates stand for its parts

TRUE = 1 << 62
FALSE = -TRUE


class Circuit:
    """Equal gates are built once, and constants are folded away."""

    def __init__(self, levels: Sequence[int], start: Logic) -> None:
        self._first = list(accumulate(levels, initial=0))
        self._points = self._first[-1]
        self._gates = list(start.gates)
        self._known = {inputs: gate for gate, inputs in enumerate(start.gates, self._points + 1)}
        self._clauses = {clause: start.place(i) for i, clause in enumerate(start.clauses)}
        self._spread: dict[int, list[Clause]] = {TRUE: [], FALSE: [()]}
        self._literals = 0

    def among(self, column: int, symbols: Iterable[int]) -> int:
        return self.any_of(self._first[column] + symbol + 1 for symbol in symbols)

    def all_of(self, literals: Iterable[int]) -> int:
        return -self.any_of(-literal for literal in literals)

    def any_of(self, literals: Iterable[int]) -> int:
        inputs = self._tidy(literals)
        if inputs is None or len(inputs) < 2:
            return TRUE if inputs is None else inputs[0] if inputs else FALSE
        if inputs not in self._known:
            self.charge(len(inputs))
            self._gates.append(inputs)
            self._known[inputs] = self._points + len(self._gates)
        return self._known[inputs]

    def require(self, literal: int, place: str) -> None:
        for clause in self._clauses_of(literal):
            self._clauses.setdefault(clause, place)

    def charge(self, literals: int) -> None:
        self._literals += literals
        if self._literals > MAX_LITERALS:
            raise TooLarge(
                f"the constraints need more than {MAX_LITERALS:,} literals; "
                "give the columns in arithmetic and comparisons fewer values"
            )

    def logic(self) -> Logic:
        """The clauses, with only the gates that they use."""
        points = self._points
        used = {abs(literal) for clause in self._clauses for literal in clause}
        for gate in range(points + len(self._gates), points, -1):
            if gate in used:
                used.update(map(abs, self._inputs(gate)))
        kept = sorted(gate for gate in used if gate > points)
        number = {s * gate: s * new for new, gate in enumerate(kept, points + 1) for s in (1, -1)}

        def renamed(literals: Clause) -> Clause:
            return tuple(number.get(literal, literal) for literal in literals)

        gates = tuple(renamed(self._inputs(gate)) for gate in kept)
        return Logic(gates, tuple(map(renamed, self._clauses)), tuple(self._clauses.values()))

    def _inputs(self, gate: int) -> Clause:
        return self._gates[gate - self._points - 1]

    def _clauses_of(self, literal: int) -> list[Clause]:
        """Clauses that together say what the literal says."""
        if literal not in self._spread:
            if abs(literal) <= self._points:
                clauses: Iterable[Clause | None] = [(literal,)]
            elif literal < 0:
                clauses = chain(*(self._clauses_of(-each) for each in self._inputs(-literal)))
            else:
                clauses = (self._tidy(chain(*part)) for part in product(*self._factors(literal)))
            self._spread[literal] = [c for c in dict.fromkeys(clauses) if c is not None]
            self.charge(sum(map(len, self._spread[literal])) // 4)
        return self._spread[literal]

    def _factors(self, gate: int) -> list[list[Clause]]:
        inputs = self._inputs(gate)
        factors = [self._clauses_of(literal) for literal in inputs]
        if prod(map(len, factors)) <= max(_SPREAD, *map(len, factors)):
            return factors
        pairs = zip(inputs, factors, strict=True)
        return [[(literal,)] if len(clauses) > 1 else clauses for literal, clauses in pairs]

    def _tidy(self, literals: Iterable[int]) -> Clause | None:
        """The shortest way to write this disjunction, column by column; None if it always holds."""
        given = set(literals) - {FALSE}
        if TRUE in given or any(-literal in given for literal in given):
            return None
        tidy: list[int] = []
        for column, group in groupby(sorted(given, key=abs), self._column):
            part = list(group)
            if column < len(self._first) - 1:
                every = range(self._first[column] + 1, self._first[column + 1] + 1)
                denied = [literal for literal in part if literal < 0]
                if len(denied) > 1 or len(part) - len(denied) == len(every):
                    return None
                if not denied and len(part) == len(every) - 1:
                    denied = [sum(part) - sum(every)]
                part = denied or part
                if len(every) == 1:  # its one symbol cannot be denied
                    continue
            tidy += part
        return tuple(tidy)

    def _column(self, literal: int) -> int:
        return bisect_right(self._first, abs(literal) - 1) - 1
