"""The files that plots go to. matplotlib is an extra, so nothing here imports it."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from exactca.model.errors import InputError
from exactca.runtime.files import FilePath, atomic_write, require_writable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")


def require_plot(path: FilePath) -> None:
    """Refuses now, rather than after a long search, a plot that cannot be drawn."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot plot to {path}; end its name in one of {', '.join(SUFFIXES)}")
    if find_spec("matplotlib") is None:
        raise InputError("a plot needs matplotlib; install it, or exactca with its extra `plot`")
    require_writable(path)


def save_plot(figure: "Figure", path: FilePath) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=Path(path).suffix.lower()[1:], dpi=150)
