"""Runs a grammar, and words its complaints. Only a model that needs lark loads it."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from exactca.model.errors import InputError

if TYPE_CHECKING:
    from lark import Lark

Node = Any  # a lark Tree, with `data` and `children`, or a Token, which is a str with a `type`


@cache
def _parser(grammar: str) -> "Lark":
    from lark import Lark

    return Lark(grammar, parser="lalr", maybe_placeholders=False)


def parsed(
    grammar: str,
    text: str,
    locate: Callable[[int], tuple[str, str]],
    wording: Mapping[str, str],
    advice: Callable[[int], str | None] = lambda _: None,
) -> Node:
    """`locate` gives the place of an offset and the rest of its line; `wording` names terminals."""
    from lark import UnexpectedInput, UnexpectedToken

    try:
        return _parser(grammar).parse(text)
    except UnexpectedInput as error:
        is_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = len(text.rstrip()) if is_end else error.pos_in_stream or 0
        place, rest = locate(offset - is_end)
        found = "the end" if is_end else repr(rest[:30].partition("\n")[0])
        accepted = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
        wanted = dict.fromkeys(words for name, words in wording.items() if name in accepted)
        fix = advice(offset) or f"expected {_either(list(wanted) or ['nothing more'])}"
        raise InputError(f"{place}: stuck at {found}; {fix}") from None


def _either(choices: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))
