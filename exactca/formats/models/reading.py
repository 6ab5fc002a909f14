"""From what a user gives to a problem."""

from exactca.formats.models import casa
from exactca.formats.tables import read_text
from exactca.model.errors import InputError
from exactca.model.problem import Problem
from exactca.runtime.files import FilePath


def read_file(path: FilePath) -> Problem:
    text = read_text(path)
    if casa.is_casa(text):
        return casa.read_casa(text, str(path), None)
    raise InputError(f"{path} is not a CASA model")
