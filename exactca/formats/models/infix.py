"""The constraints of ACTS and CTWedge, which differ in precedence but mean the same.

A grammar gives trees `or`, `and`, `not`, `binary` (left, operator, right) and `minus`, over the
tokens WORD and TEXT.
"""

import re
from functools import cache

from exactca.formats.models.draft import Draft
from exactca.formats.models.parsing import Node
from exactca.formats.spelling import suggestion
from exactca.model.errors import InputError
from exactca.model.problem import Column
from exactca.model.rules import Constant, Expression, Meaning, operation

TERMINALS = r"""
    ORDER: /<=(?!>)|>=|<(?!=>|->)|>/
    EQUALITY: /==|!=|=(?!>)/
    PLUS: "+"
    MINUS: /-(?!>)/
    PRODUCT: /[*%]|\/(?![\/*])/
    _OPEN: "("
    _CLOSE: ")"
    WORD: /[\w.$\u0300-\u036f]+/
    TEXT: /"[^"\n]*"|'[^'\n]*'/
    %ignore /\s+/
"""
WORDING = {"WORD": "a name or a value", "EQUALITY": "an operator", "_CLOSE": "')'"}
WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")
TRUTHS = {"false": False, "true": True}
_SYNONYMS = {"==": "=", "->": "=>", "<->": "<=>"}


def distinct_column(name: str, values: list[str]) -> Column:
    seen = set()
    for value in values:
        if value in seen:
            raise InputError(f"{name} has the value {value!r} twice; list each once")
        seen.add(value)
    return Column(name, tuple(values))


class Resolver:
    """Says what each word is: a parameter, a value of the other operand, or a constant."""

    def __init__(self, draft: Draft, bare_values: bool) -> None:
        self._draft = draft
        self._bare_values = bare_values  # is a word a value first, and a parameter second?
        self._place = draft.name
        self._meanings = cache(lambda column: _meanings(self._texts(column)))

    def condition(self, node: Node, place: str) -> Expression:
        self._place = place
        return self._expression(node)

    def _texts(self, column: int) -> tuple[str, ...]:
        return tuple(map(str, self._draft.columns[column].values))

    def _column(self, node: Node) -> int | None:
        is_name = isinstance(node, str) and node.type == "WORD" and not node.isdigit()  # type: ignore[attr-defined]
        return self._draft.positions.get(str(node)) if is_name else None

    def _expression(self, node: Node) -> Expression:
        if (column := self._column(node)) is not None:
            return self._draft.factor(column, self._meanings(column))
        if (text := _literal(node)) is not None:
            return Constant(text if _is_quoted(node) else self._constant(text))
        if node.data != "binary":
            return operation(str(node.data), *map(self._expression, node.children))
        left, token, right = node.children
        symbol = _SYNONYMS.get(token, str(token))
        if token.type == "EQUALITY" and (term := self._equal(left, right)) is not None:
            return term if symbol == "=" else ~term
        for side in (left, right) if token.type == "ORDER" else ():
            column = self._column(side)
            if column is not None and isinstance(self._meanings(column)[0], str | bool):
                raise InputError(f"{side} is not a whole number, so {symbol} cannot compare it")
        return operation(symbol, self._expression(left), self._expression(right))

    def _constant(self, word: str) -> Meaning:
        if WHOLE_NUMBER.fullmatch(word):
            return int(word)
        if word.lower() in TRUTHS:
            return TRUTHS[word.lower()]
        hint = suggestion(word, self._draft.positions)
        raise InputError(f"there is no parameter {word}; {hint}")

    def _equal(self, left: Node, right: Node) -> Expression | None:
        """An equation that needs the values as text. None leaves it to their meanings."""
        a, b = self._column(left), self._column(right)
        for column, other, other_column in (a, right, b), (b, left, a):
            text = _literal(other)
            if column is None or text is None:
                continue
            if other_column is None:
                return self._has(column, text, _is_quoted(other))
            if self._bare_values and text in self._texts(column):
                name = self._draft.columns[column].name
                self._draft.remark(
                    f"{self._place}: {text} is read as a value of {name}, not as the parameter"
                )
                return self._has(column, text, False)
        if a is None or b is None:
            return None
        if str not in (kinds := {type(self._meanings(column)[0]) for column in (a, b)}):
            return None
        if set(self._texts(a)).isdisjoint(self._texts(b)):
            if len(kinds) > 1:
                return None  # the compiler words the mismatch
            self._draft.remark(f"{self._place}: {left} and {right} have no value in common")
        return operation("=", *(self._draft.factor(c, self._texts(c)) for c in (a, b)))

    def _has(self, column: int, text: str, is_quoted: bool) -> Expression:
        texts, meanings = self._texts(column), self._meanings(column)
        truths = tuple(text in (each, each.strip('"')) for each in texts)
        if not any(truths):
            [meant], is_number = _meanings((text,)), type(meanings[0]) is int
            truths = tuple(type(each) is type(meant) and each == meant for each in meanings)
            if not any(truths) and is_number and type(meant) is int:
                self._draft.remark_on_absent(self._place, column, text)
            elif not any(truths):
                hint = suggestion(text, texts if is_quoted else [*texts, *self._draft.positions])
                raise InputError(f"{self._draft.columns[column].name} has no value {text}; {hint}")
        return self._draft.factor(column, truths)


def _is_quoted(node: Node) -> bool:
    return getattr(node, "type", None) == "TEXT"


def _literal(node: Node) -> str | None:
    if isinstance(node, str):
        return node[1:-1] if _is_quoted(node) else str(node)
    return "".join(node.children) if node.data == "minus" else None


def _meanings(texts: tuple[str, ...]) -> tuple[Meaning, ...]:
    if all(text.lower() in TRUTHS for text in texts):
        return tuple(TRUTHS[text.lower()] for text in texts)
    return tuple(map(int, texts)) if all(map(WHOLE_NUMBER.fullmatch, texts)) else texts
