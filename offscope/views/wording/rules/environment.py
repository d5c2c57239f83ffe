"""What is wrong between the packages of an environment."""

import posixpath
from collections.abc import Iterator, Sequence

from offscope.answers.loading.clues import has_new_string_abi
from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.environment import (
    BroughtIn,
    DependsOnOrder,
    DoesNotLoad,
    LostExtension,
    NoCodeForGpu,
    OtherCopy,
    PackageMove,
    PackageMoved,
    SeveralOpenMp,
    Stopped,
    UnneededDamage,
)
from offscope.diff.tables.row import TableName
from offscope.grouping import grouped
from offscope.names.cxx import parts, shortened
from offscope.names.demangle import readable
from offscope.names.paths import site_of
from offscope.names.stable import without_symbol_version
from offscope.names.text import counted, listed
from offscope.views.wording import diagnosis, lines
from offscope.views.wording.diagnosis import party
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import Look, Phrase, clauses, detail_of

_MOVES = {
    PackageMove.CAME: "added",
    PackageMove.WENT: "removed",
    PackageMove.OTHER_VERSION: "changed version",
}


def _name(path: str | None) -> str:
    return posixpath.basename(path or "")


def _stopped(hit: Hit) -> Stopped:
    assert isinstance(hit.detail, Stopped)
    return hit.detail


def _symbols(path: str, hits: list[Hit], width: int) -> tuple[str, ...]:
    """What a module needs, and what is there instead. A near miss stands for the other symbols."""
    hit = min(hits, key=lambda own: (not _stopped(own).near_miss, not own.display, len(own.name)))
    found, version = _stopped(hit), hit.subject.partition("@")[2]
    name = shortened(without_symbol_version(hit.name), max(width - 20, 60))
    if found.lacks_a_version:
        name = f"version {version or hit.subject}"
    elif len(hits) > 1:
        name += f" and {counted(len(hits) - 1, 'more symbol')}"
    text = f"{_name(path)} needs {name}"
    library = _name(found.found)
    if not found.near_miss:
        return (f"{text}, which {library} lacks" if library else text,)
    if has_new_string_abi(found.near_miss) != has_new_string_abi(hit.subject):
        return text, f"{library} was built with another _GLIBCXX_USE_CXX11_ABI"
    _, base, parameters, _ = parts(readable(found.near_miss))
    return text, f"{library} has {shortened(base + parameters, max(width - 20, 60))}"


def _needs(hits: Sequence[Hit], width: int) -> list[str]:
    # What Python imports says more to the reader than a library's programs do.
    hits = sorted(hits, key=lambda hit: site_of(hit.file) is None)
    symbols = grouped((hit for hit in hits if _stopped(hit).is_symbol), lambda hit: hit.file)
    found: list[str] = []
    for halves in dict.fromkeys(_symbols(path, own, width) for path, own in symbols.items()):
        line = "; ".join(halves)
        found += [line] if len(line) <= width else halves
    libraries = [hit for hit in hits if hit.file not in symbols]
    for user, own in grouped(libraries, lambda hit: _stopped(hit).user).items():
        files = list(dict.fromkeys(_name(hit.file) for hit in own))
        names = list(dict.fromkeys(hit.subject for hit in own))
        who = (
            f"{files[0]} needs" if len(files) == 1 else f"{len(files)} modules of {user.name} need"
        )
        other = _stopped(own[0]).other_release
        instead = f"; the environment has {other}" if other and len(names) == 1 else ""
        found.append(f"{who} {fitted(names, width - len(who) - 1)}{instead}")
    return found


def _paths(hits: Sequence[Hit], width: int) -> list[str]:
    return [fitted([_name(hit.file) for hit in hits], width)]


def _runtimes(hits: Sequence[Hit], width: int) -> list[str]:
    return [f"{_name(hit.file)}: {detail_of(hit)}" for hit in hits]


def _copies(hits: Sequence[Hit], width: int) -> list[str]:
    def each() -> Iterator[str]:
        for path, own in grouped(hits, lambda hit: hit.file).items():
            names = listed([shortened(hit.name, 50) for hit in own], 1)
            yield f"{_name(path)} needs {names}: {detail_of(own[0])}"

    return list(each())


def _subjects(hits: Sequence[Hit], width: int) -> list[str]:
    return [fitted([hit.subject for hit in hits], width)]


def _versions(hit: Hit, width: int) -> str:
    return " -> ".join(filter(None, (hit.old, hit.new)))


def _moved(hits: Sequence[Hit], width: int) -> list[str]:
    return [fitted([f"{hit.subject} {_versions(hit, width)}" for hit in hits], width)]


_NEEDS = Look(_needs, lines.without_values, TableName.IMPORTS, names_files=True, line_each=True)
_FILES = Look(_paths, lines.without_values, names_files=True)
_RUNTIMES = Look(_runtimes, lines.without_values, names_files=True, line_each=True)
_COPIES = Look(_copies, lines.without_values, names_files=True, line_each=True)
_ON_GPU = Look(_subjects, lines.without_values, names_files=True)
_PACKAGES = Look(_moved, _versions, names_files=True, is_of_set=True)


def _on_gpu(cause: NoCodeForGpu) -> Phrase:
    refusal = cause.refusal
    remedy = "Install a build of it for this GPU."
    if refusal.other_driver:
        remedy = f"{refusal.other_driver} Or install a build for this driver."
    after = f"cannot run on the {cause.gpu}: {refusal.why}"
    return Phrase(_ON_GPU, "package", after, remedy=remedy)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case DoesNotLoad(found, is_beside):
            remedy = diagnosis.fix_for_author(found) if is_beside else diagnosis.fix(found)
            return Phrase(_NEEDS, before=diagnosis.message(found), remedy=remedy)
        case UnneededDamage(package, state, overwritten_by):
            text = diagnosis.damage(package, state, overwritten_by, "a library")
            return Phrase(_FILES, before=text, remedy=diagnosis.reinstall(package, overwritten_by))
        case LostExtension(package, state):
            text = diagnosis.damage(package, state, None, "an extension module")
            remedy = diagnosis.reinstall(package, None)
            return Phrase(_FILES, before=f"{text}, so it cannot be imported", remedy=remedy)
        case SeveralOpenMp():
            text = "several OpenMP runtimes meet if these are imported together, which can abort Python"
            return Phrase(_RUNTIMES, before=text)
        case DependsOnOrder(user, first, library):
            text = (
                f"{party(user)} does not load after {party(first)}, which brings another {library}"
            )
            remedy = (
                f"Import {user.name} before {first.name}, or install releases that agree on it."
            )
            return Phrase(_COPIES, before=text, remedy=remedy)
        case NoCodeForGpu():
            return _on_gpu(cause)
        case PackageMoved(move):
            return Phrase(_PACKAGES, "package", _MOVES[move])
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case Stopped(error=error, chain=chain, found=library, near_miss=near_miss):
            return clauses(
                error,
                f"found {library}" if library else "",
                f"it has {readable(near_miss)}" if near_miss else "",
                f"the environment has {found.other_release}" if found.other_release else "",
                f"loaded as {' -> '.join(chain)}" if len(chain) > 1 else "",
            )
        case BroughtIn(by):
            return f"{party(by)} loads it"
        case OtherCopy(own, other):
            own, other = (path.rpartition("-packages/")[2] for path in (own, other))
            return f"{own} has it, and {other} does not"
    raise AssertionError(found)
