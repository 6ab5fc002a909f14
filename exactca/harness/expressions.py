"""The expressions of contracts and event rules. simpleeval walks their trees; nothing is compiled.

They need attributes and unbounded values, so they are no part of a Problem and no proof uses them.
"""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

from simpleeval import EvalWithCompoundTypes

from exactca.model.errors import InputError

STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
CONSTANTS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function  # type: ignore[misc]
    for function in (abs, all, any, bool, float, int, len, max, min, round, sorted, str, sum)
} | {"list": list, "set": set, "tuple": tuple, "dict": dict}

_SPELLINGS = {"this'": "self.", "&&": " and ", "||": " or ", "!": " not "}
_SPELLING = re.compile(rf"\bthis'|{STRING}|&&|\|\||!(?!=)")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+][0-9]+)?")
_KNOWN = tuple(EvalWithCompoundTypes().nodes)

Evaluate = Callable[[Mapping[str, Any]], Any]


def parse(text: str, place: str) -> ast.expr:
    """The tree of a Python expression, which may also use `this'x`, `&&`, `||`, `!` and `true`."""
    source = _SPELLING.sub(lambda found: _SPELLINGS.get(found[0], found[0]), text)
    try:
        tree = _Constants().visit(ast.parse(f"({source}\n)", mode="eval").body)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise InputError(
            f"{place}: cannot read the expression ({getattr(error, 'msg', error)}); "
            "write it as in Python, with == for equality"
        ) from None
    for node in ast.walk(tree):
        if (word := getattr(node, "attr", getattr(node, "id", ""))).startswith("_"):
            raise InputError(f"{place}: {word} is private; use names that begin with a letter")
        if isinstance(node, ast.expr) and not isinstance(node, _KNOWN):
            raise InputError(f"{place}: an expression may not hold a {type(node).__name__}")
    return tree  # type: ignore[no-any-return]


def evaluator(tree: ast.expr, functions: Mapping[str, Callable[..., Any]] = FUNCTIONS) -> Evaluate:
    """The function from the values of names to the value of `tree`. It serves one thread."""
    walker, text = EvalWithCompoundTypes(functions=dict(functions)), ast.unparse(tree)

    def evaluate(names: Mapping[str, Any]) -> Any:
        walker.names = names
        return walker.eval(text, tree)

    return evaluate


def names_in(*trees: ast.expr) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def conjuncts(tree: ast.expr) -> list[ast.expr]:
    if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And):
        return [part for value in tree.values for part in conjuncts(value)]
    return [tree]


def literal(text: str) -> str | int | float | bool:
    """The number or truth value that a table's cell spells, else its text. 007 is text."""
    if number := _NUMBER.fullmatch(text):
        return float(text) if number.lastindex else int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


class _Constants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(CONSTANTS[node.id]) if node.id in CONSTANTS else node
