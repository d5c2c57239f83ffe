"""How a finding is worded and shown."""

from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.tables.row import TableName

UNLIMITED = 1 << 16  # a width at which nothing is shortened

Fold = Callable[[Sequence[Hit], int], list[str]]
Line = Callable[[Hit, int], str]


class Look(NamedTuple):
    """The functions are given the room that they have, in columns."""

    fold: Fold  # all its changes in a few lines
    about: Line  # what is said of one change, after its name
    table: TableName | None = None  # where its rows are
    line: Line | None = None  # one change in full, if that is not its name and `about`
    counts_files: bool = False  # the heading says in how many files the changes are
    names_files: bool = False  # the folded lines say in which files the changes are
    line_each: bool = False  # each folded line matters, so more are shown and the rest counted
    opens_as_text: bool = False  # its changes are files whose lines can be compared
    is_of_set: bool = False  # its changes are whole packages, so it need not say which it is in
    sorting: str | None = None  # of its rows, if not the sheet's own


class Phrase(NamedTuple):
    """A cause in words. Its message is `before N nouns after`, and must read well with any N."""

    look: Look
    noun: str = ""
    after: str = ""
    before: str = ""
    remedy: str | None = None  # if not the rule's
    remedy_in_tui: str = ""  # with keys, if `remedy` names a command or a flag
    says_all: bool = True  # `all 3 images` if they are all that their files have
    stops: str = ""  # load or link, if the heading names the modules that would not
    apart: str = ""  # in place of `after`, where the inputs are no builds of one library


def _wording_of(item: Cause | Detail) -> ModuleType:
    """A report needs the words of few subjects, and importing all would slow a small one down."""
    subject = type(item).__module__.rpartition(".")[2]
    return import_module(f"offscope.views.wording.rules.{subject}")


def phrase_of(cause: Cause) -> Phrase:
    phrase: Phrase = _wording_of(cause).phrase(cause)
    return phrase


def detail_of(hit: Hit) -> str:
    return str(_wording_of(hit.detail).detail(hit.detail)) if hit.detail else ""


def clauses(*texts: str | None) -> str:
    return "; ".join(filter(None, texts))
