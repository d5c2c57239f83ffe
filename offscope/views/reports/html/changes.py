"""A finding's changes as the rows of a table, each with all that is known of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from offscope.diff.rule import Hit, Ruling, across_packages
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.row import Row, TableName
from offscope.grouping import grouped
from offscope.model import Image
from offscope.names.cxx import shortened
from offscope.names.demangle import readable, readable_kernel
from offscope.names.text import counted, natural, printable
from offscope.views.sheets.catalog import Sheets, sheet_type
from offscope.views.sheets.pairs import PairSheet
from offscope.views.sheets.sheet import Scope, SheetRow
from offscope.views.wording import findings, lines
from offscope.views.wording.files import inner_path, short_names

_NAME = 100  # letters of a name in a closed row
_KERNELS_OF_AN_IMAGE = 8
_DESCRIBED_TABLES = (TableName.EXPORTS, TableName.IMPORTS, TableName.TARGETS)
_DEVICE_TABLES = (TableName.KERNELS, TableName.IMAGES)


class ChangeRow(NamedTuple):
    """The texts of one row. They are printable, and those of the opened row may have several lines."""

    name: str
    change: str
    targets: str
    file: str
    package: str
    readable: str  # only if `name` is not all of it
    raw: str  # only if it is mangled
    successor: str
    details: str
    paths: str
    layout: str  # the anchor of its type's layout


# The titles of the fields that are columns, and of those that an opened row shows.
COLUMNS = {
    "name": "Name",
    "change": "Change",
    "targets": "Targets",
    "file": "File",
    "package": "Package",
}
FACTS = {
    "readable": "Full name",
    "raw": "Raw name",
    "successor": "New name",
    "details": "Details",
    "paths": "Path",
}


class ChangeRows:
    def __init__(self, sheets: Sheets, layout_of: Callable[[Hit], str]) -> None:
        self._sheets, self._report, self._layout_of = sheets, sheets.report, layout_of
        self._file_names = findings.file_names(self._report)
        if self._report.packages:  # The package has a column of its own.
            names = short_names(map(inner_path, self._file_names))
            self._file_names = {path: names[inner_path(path)] for path in self._file_names}
        self._sheet_rows: dict[TableName, dict[Row[Any], SheetRow[Any]]] = {}

    def of(self, ruling: Ruling) -> list[ChangeRow]:
        rows: list[ChangeRow] = []
        for alike in self._once_each(ruling):
            row = self._row(ruling, alike)
            if alike[0].count and alike[0].rows:
                rows += self._members(ruling, alike[0], row)
            else:
                rows.append(row)
        return rows

    def _once_each(self, ruling: Ruling) -> Iterator[Sequence[Hit]]:
        """A change that several packages of a set have alike is one row, as it is counted once."""
        if not self._report.packages or findings.look(ruling).is_of_set:
            yield from ([hit] for hit in ruling.hits)
            return
        for repeats in across_packages(ruling.hits):
            yield from grouped(repeats, lambda h: findings.line(ruling, findings.local(h))).values()

    def _row(self, ruling: Ruling, alike: Sequence[Hit]) -> ChangeRow:
        hit, look = alike[0], findings.look(ruling)
        if self._report.packages and not look.is_of_set:
            hit = findings.local(hit)
        targets = hit.targets if look.table in _DEVICE_TABLES else ()
        # A hint needs the targets, by which it knows a kernel's name from a symbol's.
        change = findings.about(
            ruling, replace(hit, targets=()) if targets and not hit.hint else hit
        )
        name, whole = lines.short_name(hit, _NAME), hit.name
        if look.line and not (look.table and change):  # The rule words the whole row itself.
            name, whole, change = look.line(hit, _NAME), findings.line(ruling, hit), ""
        return ChangeRow(
            name=printable(name),
            change=printable(change),
            targets=printable(", ".join(targets)),
            file=printable(self._file(ruling, alike[0])),
            package=printable(self._package(ruling, alike)),
            readable=printable(whole) if whole != name else "",
            raw=printable(hit.subject) if hit.subject != hit.name else "",
            successor=_joined(_successor(hit, look.table)),
            details=_joined(self._details(alike[0], look.table)),
            paths=_joined(path for own in alike for path in self._paths(own)),
            layout=self._layout_of(alike[0]),
        )

    def _members(self, ruling: Ruling, hit: Hit, whole: ChangeRow) -> Iterator[ChangeRow]:
        """A change that stands for many exports or images gets a row for each of them."""
        table = findings.look(ruling).table
        assert table
        sheet = self._sheets.get(sheet_type(table), Scope())
        one = replace(hit, count=None, targets=(), detail=None)
        is_image = table is TableName.IMAGES
        change = findings.about(ruling, one)
        if is_image and change:  # The row is named after the image, so this says what changed.
            change = findings.line(ruling, one)
        for source in hit.rows:
            raw, text = sheet.label(source.item)
            name = shortened(text, _NAME)
            row = whole._replace(
                name=printable(name),
                change=printable(change),
                readable=printable(text) if text != name else "",
                raw=printable(raw) if raw != text else "",
                details="",
            )
            if is_image:
                image = source.item.image
                row = row._replace(targets=printable(image.target), details=_joined(_image(image)))
            yield row

    def _file(self, ruling: Ruling, hit: Hit) -> str:
        is_whole_package = inner_path(hit.file) == "."
        if findings.needs_file_name(ruling, hit, self._report) and not is_whole_package:
            return self._file_names[hit.file]
        return ""

    def _package(self, ruling: Ruling, hits: Sequence[Hit]) -> str:
        if self._report.environment:
            return "" if findings.look(ruling).is_of_set else hits[0].package
        return findings.in_packages(ruling, hits, self._report)

    def _paths(self, hit: Hit) -> Iterator[str]:
        yield self._report.new.path if hit.file == "." else hit.file
        pair = self._report.by_path.get(hit.file)
        if pair and pair.both and inner_path(pair.old.path) != inner_path(hit.file):
            yield f"{pair.old.path} (in the old build)"

    def _details(self, hit: Hit, table: TableName | None) -> Iterable[str]:
        """A kernel's figures for each of the change's targets, or what the TUI says of the row."""
        if table is TableName.KERNELS:
            rows = sorted(hit.rows, key=lambda row: natural(row.item.image.target))
            return filter(None, map(_resources, rows))
        if not table or table not in _DESCRIBED_TABLES or not hit.rows or hit.count:
            return ()
        sheet = self._sheets.get(sheet_type(table), Scope())
        assert isinstance(sheet, PairSheet)
        if table not in self._sheet_rows:
            self._sheet_rows[table] = {own: row for row in sheet.rows for own in row.sources}
        if not (row := self._sheet_rows[table].get(hit.rows[0])):
            return ()
        return ("".join(words for words, _ in line) for line in sheet.about(row))


def _joined(texts: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(map(printable, texts)))


def _successor(hit: Hit, table: TableName | None) -> list[str]:
    """The readable and the raw name of what took its place, or seems to have."""
    is_kernel = table is TableName.KERNELS
    names = [hit.hint.name] if hit.hint else []
    if is_kernel and hit.old == hit.subject and isinstance(hit.new, str):
        names.append(hit.new)
    read = readable_kernel if is_kernel else readable
    return [text for name in names for text in (read(name), name)]


def _image(image: Image) -> Iterator[str]:
    """Where it is, and its kernels if it has several. The row is named after the first."""
    yield f"{image.format} at {image.location}"
    names = sorted(kernel.name for kernel in image.kernels)
    if len(names) > 1:
        for name in names[:_KERNELS_OF_AN_IMAGE]:
            yield "   ".join(dict.fromkeys((shortened(readable_kernel(name), _NAME), name)))
        if rest := names[_KERNELS_OF_AN_IMAGE:]:
            yield f"and {counted(len(rest), 'more kernel')}"


def _resources(row: Row[Placed]) -> str:
    """`gfx1100: registers 6 → 192, scratch 0 → 84`. What is zero on both sides is left out."""
    sides = (place.kernel.resources for place in (row.old, row.new) if place)
    figures = [asdict(side) for side in sides if side]
    if not figures:
        return ""
    said = []
    for key in figures[0]:
        values = [side[key] for side in figures if side[key] is not None]
        if any(values):
            change = " → ".join(dict.fromkeys(f"{value:,}" for value in values))
            said.append(f"{key.replace('_', ' ')} {change}")
    return f"{row.item.image.target}: {', '.join(said)}" if said else ""
