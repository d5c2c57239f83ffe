"""A list of exports for a linker, before it is written. It is that of `offscope export-list`."""

import shlex
from typing import NamedTuple

from offscope.diff.export_list import Needs, NoExportList, api_globs, gaps_in_the_way, needs_of
from offscope.diff.report import Report
from offscope.names.globs import matches_name
from offscope.names.text import counted
from offscope.sides import Side
from offscope.views.reports import export_list
from offscope.views.sheets.sheet import Line
from offscope.views.tui.session import Session
from offscope.views.wording import verdict
from offscope.views.wording.groups import export_groups

FORMATS = {"def": "a .def file", "version-script": "a version script", "list": "a plain list"}
_FILE_NAMES = {"def": "exports.def", "version-script": "exports.map", "list": "exports.txt"}


class Draft(NamedTuple):
    text: str  # empty if there is nothing that may be written
    remarks: list[Line]
    what: str = ""  # such as "5 exports as a .def file"


class ListSource:
    """The library of one build, and what its consumers need of it. Raises `NoExportList`."""

    def __init__(self, report: Report, side: Side | None, chosen: str | None) -> None:
        """`chosen` is the library under the cursor. It decides where the build has several."""
        if gaps := gaps_in_the_way(report):
            gap = verdict.gap_text(gaps[0], report)
            raise NoExportList(f"No list is written, since it might lack a name. {gap}")
        self.report, self.side, self._path = report, side, None
        try:
            self.needed = needs_of(report)
        except NoExportList:
            pair = report.by_path.get(chosen or "")
            if not pair or pair.new.facts.type != "shared library":
                advice = "Move to an export of the shared library that the list is for."
                raise NoExportList(advice) from None
            self._path, self.needed = chosen, needs_of(report, path=chosen)
        self.library = self.needed.library
        self.file_name = _FILE_NAMES[export_list.format_for("", self.library)]

    def api(self, public: tuple[str, ...]) -> str:
        globs = api_globs(self.report, self.library, public)
        return " ".join(shlex.quote(g) if {*g} & {*" '\"\\"} else g for g in globs)

    def draft(self, keep: str, path: str) -> Draft:
        """`keep` holds globs, with spaces between them."""
        try:
            globs = shlex.split(keep)
        except ValueError:
            return _refused("A quotation mark is not closed.")
        try:
            needs = needs_of(self.report, globs, self._path)
        except NoExportList:
            names = [export.bare for export in self.library.exports]
            unused = [g for g in globs if not any(matches_name(name, g) for name in names)]
            return _refused(f"No export of {self.library.name} matches {' or '.join(unused)}.")
        if not needs.exports:
            return _refused(
                f"No consumer needs a name of {self.library.name}. "
                "Type the names to keep, or close this and add consumers with u."
            )
        name = export_list.format_for(path, self.library)
        what = f"{counted(len(needs.exports), 'export')} as {FORMATS[name]}"
        text = export_list.render(needs.exports, name, self.library)
        return Draft(text, self._remarks(needs, what), what)

    def _remarks(self, needs: Needs, what: str) -> list[Line]:
        needed = len(self.needed.exports)
        kept = len(needs.exports) - needed
        parts = f": {needed:,} for the consumers, and {kept:,} more." if kept and needed else "."
        remarks: list[Line] = [[(what, "bold"), (parts, "")]]
        if left_out := needs.left_out:
            groups = export_groups(left_out, 50)
            remarks.append([(f"It leaves out {len(left_out):,}: {groups}", "dim")])
        return remarks + [[(text, "warning")] for text in export_list.doubts(needs)]


def _refused(why: str) -> Draft:
    return Draft("", [[(why, "breaking")]])


def list_sources(session: Session, report: Report, chosen: str | None) -> list[ListSource]:
    """One for each side that has a library, the better first. Slow. Raises `NoExportList`."""
    if not report.old:
        return [ListSource(session.check_alone(session.sides[-1]), None, chosen)]
    pair = report.by_path.get(chosen or "")
    found, trouble = [], []
    for side in (Side.NEW, Side.OLD):
        alone = session.check_alone(side.of(session.sides[0], session.sides[-1]))
        try:
            found.append(
                ListSource(alone, side, side.of(pair.old, pair.new).path if pair else None)
            )
        except NoExportList as error:
            trouble.append(error)
    if not found:
        raise trouble[0]
    # A DLL that has lost a name cannot say whether it was a variable, but the old one can.
    return sorted(found, key=lambda source: bool(export_list.doubts(source.needed)))
