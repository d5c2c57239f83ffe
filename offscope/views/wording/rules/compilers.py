"""Compiler Explorer lists."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.compilers import CompilerAdded, IdGone, IdRenamed, MendWith, SettingChanged
from offscope.views.wording import folds, lines
from offscope.views.wording.look import Look, Phrase


def _every_line(hits: Sequence[Hit], width: int) -> list[str]:
    return [lines.named(hit, width // 2) for hit in hits]


def _setting(hit: Hit, width: int) -> str:
    return lines.values(hit)


_COMPILERS = Look(folds.few(), lines.usual)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case IdGone():
            look = Look(_every_line, lines.usual, line_each=True)
            return Phrase(look, "compiler id", "gone, with no alias")
        case IdRenamed():
            return Phrase(_COMPILERS, "compiler", "renamed, with an alias")
        case SettingChanged(setting):
            look = Look(folds.few(_setting), _setting)
            return Phrase(look, "compiler", before=f"{setting} changed for")
        case CompilerAdded():
            return Phrase(_COMPILERS, "compiler", "added")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case MendWith(compiler, aliases):
            return f"fix it with compiler.{compiler or 'NEW_ID'}.alias={':'.join(aliases)}"
    raise AssertionError(found)
