"""The `exactca` program. A command imports the library only when it runs, so help is instant."""

import gc
import io
import sys
from typing import Annotated, NoReturn

import typer

from exactca import __version__
from exactca.cli.check import check, or_events
from exactca.cli.classify import classify
from exactca.cli.compare import compare
from exactca.cli.encode import decode, encode
from exactca.cli.exits import Exit
from exactca.cli.generate import generate
from exactca.cli.localize import localize
from exactca.cli.models import takes_model, takes_model_options
from exactca.cli.run import run
from exactca.cli.sequence import sequence
from exactca.cli.solve import bounds, decide, solve
from exactca.cli.table import table
from exactca.cli.trace import trace
from exactca.cli.verify import verify
from exactca.model.errors import InputError, OutOfTime, SelfCheckError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"exactca {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the smallest covering arrays, and prove that none is smaller."""


app.command()(takes_model(solve))
app.command()(takes_model(decide))
app.command()(takes_model(classify))
app.command()(takes_model(bounds))
app.command()(takes_model(generate))
app.command()(takes_model(verify))
app.command()(or_events(takes_model(check)))
app.command()(takes_model(encode))
app.command()(takes_model(decode))
app.command()(run)
app.command()(trace)
app.command()(takes_model(localize))
app.command()(takes_model(compare))
app.command()(takes_model_options(table))
app.add_typer(sequence, name="sequence")


def main() -> None:
    gc.set_threshold(100_000)  # loading numba makes many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):  # names and values may hold any letter
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="exactca")
    except InputError as error:
        _fail(Exit.BAD_INPUT, f"error: {error}")
    except OSError as error:  # a full disk under standard output or a temporary file, say
        _fail(Exit.BAD_INPUT, f"error: {error}")
    except OutOfTime:
        _fail(Exit.LIMIT, "the time limit came before any answer; raise --time-limit")
    except MemoryError:
        _fail(Exit.LIMIT, "memory ran out before any answer")
    except SelfCheckError as error:
        _fail(Exit.SELF_CHECK, f"self-check failed: {error}")
    finally:
        gc.freeze()  # nor is there any need to collect them on the way out


def _fail(code: Exit, message: str) -> NoReturn:
    print(f"exactca: {message}", file=sys.stderr)
    sys.exit(code)
