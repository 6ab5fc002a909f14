"""Follows one rule through the events of one log, in one pass.

Every table is keyed by the trace and by the variables that the two events share, so a second event
finds its first events in one step. Of the first events that the condition cannot tell apart, one
is kept. Where it only asks for a larger or a smaller value, the largest or smallest is kept.
"""

import ast
from collections.abc import Callable
from math import nan
from operator import itemgetter
from typing import Any

from exactca.harness.expressions import Evaluate, evaluator, names_in
from exactca.harness.rules import Pattern, Rule
from exactca.model.errors import TooLarge

TRACE = "_trace"  # a field of every event, and a variable that every pattern shares
EXAMPLES = 10
PAIRS_PER_EVENT = 50
SPARE_PAIRS = 1_000_000

Fields = dict[str, Any]
Stamp = tuple[int, Any]  # an event's line, and what the log said there
Handler = Callable[[Fields, Stamp], None]
First = tuple[Any, tuple[Any, ...], Stamp]  # its rank, and the values of its own variables


class Tally:
    """The count, or the first position, of a pattern's events, by the values of its variables."""

    def __init__(self, function: str, pattern: Pattern) -> None:
        self.pattern = pattern
        self.table: dict[Any, int] = {}
        self.see: Handler = self._count if function == "count" else self._place
        self._key = itemgetter(TRACE, *pattern.variables)

    def _count(self, fields: Fields, stamp: Stamp) -> None:
        key = self._key(fields)
        self.table[key] = self.table.get(key, 0) + 1

    def _place(self, fields: Fields, stamp: Stamp) -> None:
        self.table.setdefault(self._key(fields), stamp[0])


class Watch:
    """Call `second` before the tallies see an event, and `first` after."""

    def __init__(self, rule: Rule, tallies: dict[str, Tally]) -> None:
        self.rule = rule
        self.cover: tuple[Stamp, ...] = ()
        self.violations = 0
        self.examples: list[tuple[Stamp, ...]] = []
        self._tallies = tallies
        self._spare_pairs = SPARE_PAIRS
        self._best: dict[Any, First] = {}
        self._others: dict[Any, dict[Any, First]] = {}

        self._of_first, self._of_second = (
            {TRACE: TRACE} | {variable: field for field, variable in pattern.variables.items()}
            for pattern in (rule.first, rule.second)
        )
        self._shared = [name for name in self._of_first if name in self._of_second]
        self._first_key = itemgetter(*map(self._of_first.__getitem__, self._shared))
        self._second_key = itemgetter(*map(self._of_second.__getitem__, self._shared))

        # A part is judged at the first event when waiting could not change it, or when it decides
        # whether a *must* rule applies. The rest is judged just before the second event.
        known = [part for part in rule.parts if self._uses(part) <= self._of_first.keys()]
        early = [p for p in known if rule.kind == "must" or not names_in(p) & rule.lookups.keys()]
        late = [part for part in rule.parts if part not in early]
        self._early, self._late = self._all(early), self._all(late)
        self._at_risk = self._all([part for part in known if part in late])
        self._own = sorted(self._uses(*late) - self._of_second.keys())
        self._rank, self._largest = self._ranking(late)

    def first(self, fields: Fields, stamp: Stamp) -> None:
        kind = self.rule.kind
        if self.cover and kind == "always":
            return
        rank: Any = 0
        own: tuple[Any, ...] = ()
        if self._early or self._own or not self.cover:
            names = {name: fields[field] for name, field in self._of_first.items()}
            if self._early and not self._early(names):
                return
            if kind == "never" and not self.cover and (not self._at_risk or self._at_risk(names)):
                self.cover = (stamp,)
            if self._own:
                own = tuple([names[name] for name in self._own])
                rank = self._rank(names) if self._rank else nan
        key = self._first_key(fields)
        if kind == "must":
            self._others.setdefault(key, {})[stamp[0]] = (rank, own, stamp)
        elif rank != rank:  # it has no rank, or none yet
            self._others.setdefault(key, {})[own] = (rank, own, stamp)
        elif not (best := self._best.get(key)) or (rank > best[0]) == self._largest:
            self._best[key] = (rank, own, stamp)

    def second(self, fields: Fields, stamp: Stamp) -> None:
        kind = self.rule.kind
        if self.cover and kind == "always":
            return
        self._spare_pairs += PAIRS_PER_EVENT
        key = self._second_key(fields)
        best, others = self._best.get(key), self._others.get(key)
        if best and self._holds(best, fields):
            self._pair(best[2], stamp)
        elif others and kind == "must":
            for first in [first for first in others.values() if self._holds(first, fields)]:
                self.cover = self.cover or (first[2], stamp)
                del others[first[2][0]]
            if not others:
                del self._others[key]
        elif others:
            for first in others.values():
                if self._holds(first, fields):
                    return self._pair(first[2], stamp)

    def finish(self) -> None:
        """Judges what still waits at the end of the log."""
        waiting = ((key, f) for key, firsts in self._others.items() for f in firsts.values())
        if self.rule.kind == "must":
            unmet = sorted((first[2] for _, first in waiting), key=itemgetter(0))
            self.violations, self.examples = len(unmet), [(stamp,) for stamp in unmet[:EXAMPLES]]
        elif self.rule.kind == "never" and self._at_risk and not self.cover:
            for key, (_, own, stamp) in (*self._best.items(), *waiting):
                values = (*key, *own) if len(self._shared) > 1 else (key, *own)
                if self._at_risk(dict(zip(self._shared + self._own, values, strict=True))):
                    self.cover = (stamp,)
                    return

    def _holds(self, first: First, fields: Fields) -> bool:
        if not self._late:
            return True
        names = {name: fields[field] for name, field in self._of_second.items()}
        if self._own:
            names.update(zip(self._own, first[1], strict=True))
        if self._late(names):
            return True
        self._spare_pairs -= 1
        if self._spare_pairs < 0:
            raise TooLarge(
                f"rule {self.rule.name} compares each event with more than {PAIRS_PER_EVENT} "
                "earlier ones; link its two events by a shared variable, or by one comparison "
                "with a side for each event, such as u > t + 5"
            )
        return False

    def _pair(self, first: Stamp, second: Stamp) -> None:
        if self.rule.kind == "always":
            self.cover = (first, second)
            return
        self.violations += 1
        if len(self.examples) < EXAMPLES:
            self.examples.append((first, second))

    def _uses(self, *parts: ast.expr) -> set[str]:
        """The variables that these parts read, through count() and position() too."""
        names = names_in(*parts)
        for name in names & self.rule.lookups.keys():
            names.update(self.rule.lookups[name][1].variables.values())
        return names & {*self._of_first, *self._of_second}

    def _ranking(self, late: list[ast.expr]) -> tuple[Evaluate | None, bool]:
        """What orders the first events so that the condition holds for one if it holds for any."""
        links = [part for part in late if self._uses(part) & {*self._own}]
        match links:
            case [ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() as op], [right])]:
                rising = isinstance(op, ast.Gt | ast.GtE)
                for side, other, largest in ((left, right, rising), (right, left, not rising)):
                    if self._settled(side) and not self._uses(other) & {*self._own}:
                        return self._all([side]), largest
        return None, False

    def _settled(self, side: ast.expr) -> bool:
        """Does the first event fix this value? A position, once there is one, never changes."""
        lookups = [
            self.rule.lookups[name][0] for name in names_in(side) if name in self.rule.lookups
        ]
        fixed = not lookups or (lookups == ["position"] and isinstance(side, ast.Name))
        return fixed and self._uses(side) <= self._of_first.keys()

    def _all(self, parts: list[ast.expr]) -> Evaluate | None:
        """The function that joins these parts with `and`; None when there are none."""
        if not parts:
            return None
        evaluate = evaluator(parts[0] if len(parts) == 1 else ast.BoolOp(ast.And(), parts))
        lookups = []
        for name in names_in(*parts) & self.rule.lookups.keys():
            function, pattern = self.rule.lookups[name]
            alike = f"{function} {pattern.name} {pattern.values} {[*pattern.variables]}"
            tally = self._tallies.setdefault(
                f"{alike} {sorted(pattern.fields)}", Tally(function, pattern)
            )
            key = itemgetter(TRACE, *pattern.variables.values())
            lookups.append((name, tally.table.get, key, 0 if function == "count" else nan))

        def value(names: Any) -> Any:
            for name, look, key, default in lookups:
                names[name] = look(key(names), default)
            return evaluate(names)

        return value


def guarded(pattern: Pattern, handler: Handler, twins: bool = True) -> Handler:
    """`handler`, for the events with the pattern's values; a variable's twin fields must agree."""
    home = {variable: field for field, variable in pattern.variables.items()}
    pairs = [(f, home[v]) for f, v in pattern.variables.items() if twins and home[v] != f]
    if not pattern.values and not pairs:
        return handler

    def check(fields: Fields, stamp: Stamp) -> None:
        agree = all(fields[one] == fields[other] for one, other in pairs)
        if agree and pattern.values.items() <= fields.items():
            handler(fields, stamp)

    return check
