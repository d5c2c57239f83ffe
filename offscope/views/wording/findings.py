"""A finding in words: its message, its remedy, and its changes one by one or folded."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from offscope.diff.report import Report
from offscope.diff.rule import Cause, Hit, Ruling, across_packages, once_each
from offscope.diff.tables.row import TableName
from offscope.grouping import grouped
from offscope.model import Evidence, Value
from offscope.names.cells import cell_width
from offscope.names.paths import local_path
from offscope.names.text import counted
from offscope.views.wording import lines
from offscope.views.wording.files import inner_path, short_names
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import UNLIMITED, Look, Phrase, phrase_of


@lru_cache(maxsize=1024)  # It is asked for again for each of a finding's changes.
def _phrase(cause: Cause) -> Phrase:
    return phrase_of(cause)


EVIDENCE: dict[Evidence, str] = {
    "seen": "read from the log",
    "derived": "worked out from the compiler's flags",
    "inferred": "inferred",
    "unknown": "a guess",
}


def look(ruling: Ruling) -> Look:
    return _phrase(ruling.cause).look


def message(ruling: Ruling) -> str:
    phrase, amount = _phrase(ruling.cause), ""
    if phrase.noun:
        count = ruling.count
        amount = counted(count, phrase.noun)
        is_all = count == sum(hit.total for hit in once_each(ruling.hits))
        if count > 1 and is_all and phrase.says_all:
            amount = f"all {amount}"
    after = phrase.apart if phrase.apart and ruling.is_between_unrelated else phrase.after
    return " ".join(filter(None, (phrase.before, amount, after)))


def cause_of_one(ruling: Ruling) -> str:
    """For beside one of its rows, where a count would mean nothing."""
    phrase = _phrase(ruling.cause)
    return f"{phrase.noun} {phrase.after}" if phrase.after else ""


def heading(ruling: Ruling, report: Report) -> str:
    """The message, with how far it reaches and how sure it is."""
    phrase, text = _phrase(ruling.cause), message(ruling)
    files = len({local_path(hit.file) for hit in ruling.hits})
    # The message counts a name once, and the summary and the folded lines count it in each file.
    in_all = sum(hit.count or 1 for hit in once_each(ruling.hits)) if files > 1 else ruling.count
    if phrase.stops:
        text = f"{counted(files, 'module')} would not {phrase.stops}: {text}"
        if phrase.noun and in_all != ruling.count:
            text += f" ({in_all:,} in all)"
    elif phrase.look.counts_files and files > 1:
        text += f" ({f'{in_all:,} in all, ' if in_all != ruling.count else ''}in {files} files)"
    if evidence := ruling.cause.evidence:
        text += f" ({EVIDENCE[evidence]})"
    if where := in_packages(ruling, ruling.hits, report):
        text += f", in {where}"
    return text


def repeated(rulings: Sequence[Ruling]) -> str:
    """For the findings that are left off a first screen, since another one says the same."""
    rules = ", ".join(dict.fromkeys(ruling.rule.id for ruling in rulings))
    verb = "repeats" if len(rulings) == 1 else "repeat"
    return f"{counted(len(rulings), 'finding')} that {verb} another ({rules})"


def in_packages(ruling: Ruling, hits: Sequence[Hit], report: Report, width: int = 45) -> str:
    """Which packages of a set some of a finding's changes are in."""
    if not report.packages or look(ruling).is_of_set:
        return ""
    from offscope.views.wording.release import touched

    return touched(hits, report, width)


def changes_in_full(ruling: Ruling, report: Report) -> list[tuple[Hit, str]]:
    """Each once. In a set it comes with its packages, unless those are all of the finding's."""
    if not report.packages or look(ruling).is_of_set:
        return [(hit, "") for hit in ruling.hits]
    every = {hit.package for hit in ruling.hits}
    found = []
    for repeats in across_packages(ruling.hits):
        for alike in grouped(repeats, lambda hit: line(ruling, local(hit))).values():
            is_in_all = len(alike) == len(every)
            where = "" if is_in_all else in_packages(ruling, alike, report, UNLIMITED)
            found.append((local(alike[0]), where))
    return sorted(found, key=lambda item: (item[1], item[0].file))


def local(hit: Hit) -> Hit:
    """As it would be in a package that was given by itself."""

    def inner(text: Value) -> Any:
        return inner_path(text) if isinstance(text, str) else text

    return replace(
        hit,
        file=inner(hit.file),
        subject=inner(hit.subject),
        old=inner(hit.old),
        new=inner(hit.new),
    )


def advice(ruling: Ruling, in_tui: bool = False) -> str:
    if ruling.is_between_unrelated and not ruling.rule.alone:
        return "The two files are not builds of one library, so there may be nothing to fix."
    phrase = _phrase(ruling.cause)
    source = phrase if phrase.remedy else ruling.rule
    return (in_tui and source.remedy_in_tui) or source.remedy or ""


def remedy(ruling: Ruling, in_tui: bool = False) -> str | None:
    """Information and accepted changes call for none."""
    return advice(ruling, in_tui) if ruling.level in ("breaking", "warning") else None


def line(ruling: Ruling, hit: Hit, width: int = UNLIMITED) -> str:
    """One change in full. `width` is the most that a name may take."""
    own = look(ruling)
    return own.line(hit, width) if own.line else lines.named(hit, width, own.about)


def about(ruling: Ruling, hit: Hit) -> str:
    """The same without the name, for a view that shows the name already."""
    return look(ruling).about(hit, UNLIMITED)


@lru_cache(maxsize=2)
def file_names(report: Report) -> dict[str, str]:
    """By path, the shortest that tells each of a report's files from the others."""
    in_findings = (hit.file for ruling in report.rulings for hit in ruling.hits)
    return short_names((*report.by_path, *in_findings))


def folded(ruling: Ruling, hits: Sequence[Hit], width: int, report: Report) -> list[str]:
    """Some or all of a finding's changes in a few lines, the most telling first."""
    own, names = look(ruling), file_names(report)
    if own.is_of_set and report.packages:
        from offscope.views.wording.release import which

        return [which(hits, report, width), *own.fold(hits, width)]
    if report.packages:
        hits = list(map(local, once_each(hits)))
        names = short_names(hit.file for hit in hits)
    if own.line_each and own.names_files:
        return own.fold(hits, width)
    distinct = list({(hit.subject, hit.scopes, repr(hit.new)): hit for hit in hits}.values())
    if own.names_files or report.single:
        return own.fold(distinct, width)
    files = sorted({names[hit.file] for hit in hits})
    place = files[0] if len(files) == 1 else f"in {len(files):,} files"
    found = own.fold(distinct, width - cell_width(place) - 2)
    return [f"{place}: {found[0]}", *found[1:]] if found else [f"in {fitted(files, width - 3)}"]


def needs_file_name(ruling: Ruling, hit: Hit, report: Report) -> bool:
    """Whether a change that is listed in full must say which file it is in."""
    in_consumer = look(ruling).table is TableName.IMPORTS
    if look(ruling).is_of_set or hit.file == ".":  # It is about the package as a whole.
        return False
    return (in_consumer or not report.single) and hit.subject != hit.file
