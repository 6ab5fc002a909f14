"""The options that several commands share, each declared once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ProblemText = Annotated[
    str, Argument(metavar="PROBLEM", help='Levels, such as 3^8, "3^1 2^6" or 4,3,3,2.')
]
Strength = Annotated[
    str | None, Option("--strength", "-t", metavar="T", help="A number, or max.  [default: 2]")
]
Rows = Annotated[int, Option("--rows", metavar="N", help="The number of rows.")]
Engine = Annotated[
    str,
    Option(
        "--engine",
        metavar="NAME",
        help="auto, backtrack, sat, ilp or cpsat; options follow as NAME:key=value,key=value.",
    ),
]
TimeLimit = Annotated[float, Option("--time-limit", metavar="SECONDS", help="0 for no limit.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="J", help="Cores to use.  [default: all]")]
Seed = Annotated[int, Option("--seed", metavar="S", help="The seed of every random choice.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here; the suffix picks the format."),
]
