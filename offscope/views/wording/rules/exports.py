"""Exports that came or changed."""

from offscope.answers.roles import ExportRole, FileRole
from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.export_hits import Standing
from offscope.diff.rules.exports import (
    Alteration,
    ExportAdded,
    ExportAltered,
    GeneratedCameOrWent,
    InBytes,
    MarkChanged,
    MovedToLibrary,
    OrdinalShifted,
    UnusedExportAltered,
    UnusedVersionRemoved,
)
from offscope.diff.tables.row import TableName
from offscope.views.wording import folds, lines
from offscope.views.wording.look import Look, Phrase

FILE_ROLES = {
    FileRole.PUBLIC: "public library",
    FileRole.EXTENSION: "Python extension",
    FileRole.PLUGIN: "plug-in",
    FileRole.PROGRAM: "program",
    FileRole.VENDORED: "vendored library",
    FileRole.PRIVATE: "private library",
}
_EXPORT_ROLES = {
    ExportRole.INTERFACE: "export",
    ExportRole.INLINE: "inline function",
    ExportRole.COMPILER_MADE: "compiler-made name",
    ExportRole.LEAKED: "leaked symbol",
    ExportRole.INCIDENTAL: "internal symbol",
}
_RESIZINGS = {
    Alteration.COPIED_AND_RESIZED: "resized, of which a program has a copy",
    Alteration.SHRUNK: "shrunk",
    Alteration.RESIZED: "resized",
}
_ALTERATIONS = {
    Alteration.LIKE_KIND: "of another kind now",
    Alteration.GUESSED_KIND: "of another kind now",
    Alteration.KIND: "of another kind now",
    Alteration.FORWARDED: "forwarded elsewhere",
    Alteration.NO_LONGER_FORWARDED: "no longer forwarded",
    Alteration.FIXED_ORDINAL: "moved from a fixed ordinal",
    Alteration.VERSIONED: "given a version",
    Alteration.ONLY_IN_LATER_VERSION: "left only in a version that old consumers do not get",
    Alteration.DEFAULT_VERSION: "with another default version",
    Alteration.BINDING: "with another binding",
    Alteration.HIDDEN: "with another visibility",
    Alteration.VISIBILITY: "with another visibility",
}


def _sizes(hit: Hit, width: int) -> str:
    return f"{lines.values(hit)} bytes"


SYMBOLS = Look(folds.symbols, lines.usual, TableName.EXPORTS, counts_files=True)
_ONE_BY_ONE = SYMBOLS._replace(fold=folds.few())
_SIZES = SYMBOLS._replace(fold=folds.few(_sizes), about=_sizes)


def noun_for(standing: Standing) -> str:
    return "weak C++ symbol" if standing.weak else _EXPORT_ROLES[standing.role]


def in_file(standing: Standing, preposition: str) -> str:
    """A public library goes without saying."""
    return (
        "" if standing.file is FileRole.PUBLIC else f" {preposition} a {FILE_ROLES[standing.file]}"
    )


def phrase(cause: Cause) -> Phrase:
    match cause:
        case ExportAltered(how) if how in _RESIZINGS:
            return Phrase(_SIZES, "variable", _RESIZINGS[how])
        case ExportAltered(_, machines) if machines:
            return Phrase(_ONE_BY_ONE, "export", f"lost for {', '.join(machines)}")
        case ExportAltered(how):
            return Phrase(_ONE_BY_ONE, "export", _ALTERATIONS[how])
        case UnusedExportAltered(role):
            return Phrase(SYMBOLS, _EXPORT_ROLES[role], "changed")
        case MovedToLibrary(library):
            return Phrase(SYMBOLS, "export", f"moved to {library}, which this library loads")
        case MarkChanged(is_marked):
            return Phrase(
                _ONE_BY_ONE, "symbol", f"{'now' if is_marked else 'no longer'} marked dllexport"
            )
        case UnusedVersionRemoved():
            return Phrase(_ONE_BY_ONE, "unused version node", "removed")
        case ExportAdded(standing):
            return Phrase(
                SYMBOLS,
                noun_for(standing),
                f"added{in_file(standing, 'to')}",
                apart="only on the right",
            )
        case GeneratedCameOrWent():
            return Phrase(SYMBOLS, "symbol", "of the linker's or compiler's own added or removed")
        case OrdinalShifted():
            return Phrase(SYMBOLS, "ordinal", "renumbered by the linker")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case InBytes():
            return "bytes"
    raise AssertionError(found)
