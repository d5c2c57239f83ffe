"""A finding in words: its message, its remedy, and its changes one by one or folded."""

from collections.abc import Sequence
from functools import lru_cache

from offscope.diff.report import Report
from offscope.diff.rule import Cause, Hit, Ruling
from offscope.diff.tables.row import TableName
from offscope.names.text import counted
from offscope.views.wording import lines
from offscope.views.wording.files import short_names
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import UNLIMITED, Look, Phrase, phrase_of


@lru_cache(maxsize=1024)  # It is asked for again for each of a finding's changes.
def _phrase(cause: Cause) -> Phrase:
    return phrase_of(cause)


def look(ruling: Ruling) -> Look:
    return _phrase(ruling.cause).look


def message(ruling: Ruling) -> str:
    phrase, amount = _phrase(ruling.cause), ""
    if phrase.noun:
        count = ruling.count
        amount = counted(count, phrase.noun)
        if count > 1 and count == sum(hit.total for hit in ruling.hits):
            amount = f"all {amount}"
    return " ".join(filter(None, (phrase.before, amount, phrase.after)))


def cause_of_one(ruling: Ruling) -> str:
    """For beside one of its rows, where a count would mean nothing."""
    phrase = _phrase(ruling.cause)
    return f"{phrase.noun} {phrase.after}" if phrase.after else ""


def heading(ruling: Ruling, report: Report) -> str:
    """The message, with how far it reaches and how sure it is."""
    phrase, text = _phrase(ruling.cause), message(ruling)
    files = len({hit.file for hit in ruling.hits})
    if phrase.stops:
        total = counted(max(len(report.consumers), files), "consumer")
        text = f"Would not {phrase.stops}: {files} of {total}, {text}"
    elif phrase.look.counts_files and files > 1:
        text += f" ({files} files)"
    if evidence := ruling.cause.evidence:
        text += f" ({'a guess' if evidence == 'unknown' else evidence})"
    return text


def advice(ruling: Ruling) -> str:
    return _phrase(ruling.cause).remedy or ruling.rule.remedy


def remedy(ruling: Ruling) -> str | None:
    """Information and accepted changes call for none."""
    return advice(ruling) if ruling.level in ("breaking", "warning") else None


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
    own = look(ruling)
    if own.line_each and own.names_files:
        return own.fold(hits, width)
    distinct = list({(hit.subject, hit.scopes, repr(hit.new)): hit for hit in hits}.values())
    if own.names_files or report.single:
        return own.fold(distinct, width)
    files = sorted({file_names(report)[hit.file] for hit in hits})
    place = files[0] if len(files) == 1 else counted(len(files), "file")
    found = own.fold(distinct, width - len(place) - 2)
    return [f"{place}: {found[0]}", *found[1:]] if found else [f"in {fitted(files, width - 3)}"]


def needs_file_name(ruling: Ruling, hit: Hit, report: Report) -> bool:
    """Whether a change that is listed in full must say which file it is in."""
    in_consumer = look(ruling).table is TableName.IMPORTS
    return (in_consumer or not report.single) and hit.subject != hit.file
