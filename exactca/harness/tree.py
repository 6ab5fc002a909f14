"""A classification tree of the failures, after Yilmaz et al."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from exactca.model.array import Array
from exactca.model.errors import InputError
from exactca.model.problem import Value

MAX_DEPTH = 12


@dataclass(frozen=True)
class Tree:
    """The rows that come here. Unless it is a leaf, it asks whether `column` has `value`."""

    failing: int
    passing: int
    column: str | None = None
    value: Value | None = None
    yes: "Tree | None" = None
    no: "Tree | None" = None


def require_trees() -> None:
    if find_spec("sklearn") is None:
        raise InputError("a tree needs scikit-learn; install exactca with the extra [tree]")


def grow(rows: Array, passed: Sequence[bool]) -> Tree:
    from sklearn.tree import DecisionTreeClassifier

    cells = [(c, s) for c, column in enumerate(rows.cells.T) for s in np.unique(column).tolist()]
    holds, good = np.array([rows.cells[:, c] == s for c, s in cells]).T, np.array(passed)
    learner = DecisionTreeClassifier(criterion="entropy", max_depth=MAX_DEPTH, random_state=0)
    fitted = learner.fit(holds, good).tree_

    def below(node: int, here: list[int]) -> Tree:
        passing = int(good[here].sum())
        if (feature := fitted.feature[node]) < 0:
            return Tree(len(here) - passing, passing)
        yes = below(fitted.children_right[node], [i for i in here if holds[i, feature]])
        no = below(fitted.children_left[node], [i for i in here if not holds[i, feature]])
        column, symbol = rows.problem.columns[cells[feature][0]], cells[feature][1]
        return Tree(len(here) - passing, passing, column.name, column.values[symbol], yes, no)

    return below(0, list(range(len(rows))))
