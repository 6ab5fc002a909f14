"""The constraint tree, which every reader and the Python API build."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from exactca.model.errors import InputError

Meaning = bool | int | float | Fraction | str


class Expression:
    """Python's operators build the tree: `&`, `|`, `~`, comparisons, and `+ - * // %`."""

    def implies(self, other: "Operand") -> "Operation":
        return operation("=>", self, other)

    def iff(self, other: "Operand") -> "Operation":
        return operation("<=>", self, other)

    def among(self, values: Iterable[Meaning]) -> "Operation":
        if isinstance(values, str):
            raise InputError(f"among({values!r}): give a list of values")
        return operation("or", *(self == value for value in values))

    def __bool__(self) -> bool:
        raise InputError(
            "a constraint has no truth value yet: write &, | and ~ for and, or and not"
        )

    def __invert__(self) -> "Operation":
        return operation("not", self)

    def __and__(self, other: "Operand") -> "Operation":
        return _chained("and", self, other)

    def __or__(self, other: "Operand") -> "Operation":
        return _chained("or", self, other)

    def __eq__(self, other: "Operand") -> "Operation":  # type: ignore[override]
        return operation("=", self, other)

    def __ne__(self, other: "Operand") -> "Operation":  # type: ignore[override]
        return operation("!=", self, other)

    def __lt__(self, other: "Operand") -> "Operation":
        return operation("<", self, other)

    def __le__(self, other: "Operand") -> "Operation":
        return operation("<=", self, other)

    def __gt__(self, other: "Operand") -> "Operation":
        return operation(">", self, other)

    def __ge__(self, other: "Operand") -> "Operation":
        return operation(">=", self, other)

    def __add__(self, other: "Operand") -> "Operation":
        return operation("+", self, other)

    def __sub__(self, other: "Operand") -> "Operation":
        return operation("-", self, other)

    def __rsub__(self, other: "Operand") -> "Operation":
        return operation("-", other, self)

    def __mul__(self, other: "Operand") -> "Operation":
        return operation("*", self, other)

    def __floordiv__(self, other: "Operand") -> "Operation":
        return operation("//", self, other)

    def __mod__(self, other: "Operand") -> "Operation":
        return operation("mod", self, other)

    __radd__, __rmul__ = __add__, __mul__


Operand = Expression | Meaning


@dataclass(frozen=True, eq=False)
class Factor(Expression):
    """What a row holds in the column of this name.

    A file's values are text, so its reader says what each one means in this constraint: a number,
    a truth value, or text with its case folded. By default a value means itself.
    """

    name: str
    meanings: tuple[Meaning, ...] | None = None


@dataclass(frozen=True, eq=False)
class Constant(Expression):
    value: Meaning


@dataclass(frozen=True, eq=False)
class Operation(Expression):
    """`and` and `or` take any number of operands, `not` takes one, and the others take two.

    `/` and `%` round towards zero, as in ACTS and CTWedge; `//` and `mod` round down, as in Python.
    """

    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Rule:
    """A condition that every row must meet, and where the user wrote it."""

    condition: Expression
    place: str  # such as "shop.pict, line 7"


def operation(operator: str, *operands: Operand) -> Operation:
    return Operation(
        operator, tuple(o if isinstance(o, Expression) else Constant(o) for o in operands)
    )


def _chained(operator: str, left: Expression, right: Operand) -> Operation:
    """Flat, so that a long chain is not a deep tree."""
    is_same = isinstance(left, Operation) and left.operator == operator
    return operation(operator, *(left.operands if is_same else [left]), right)  # type: ignore[attr-defined]
