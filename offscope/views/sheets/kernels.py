"""The kernels: a row for each, whatever the number of its targets."""

from collections.abc import Iterator

from msgspec.structs import asdict

from offscope.diff.report import Report
from offscope.diff.tables.code import Grade, body_of, no_decoder
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Row, TableName
from offscope.grouping import grouped
from offscope.kernels.kernel_view import is_quick_to_decode
from offscope.model import Body
from offscope.names.demangle import readable_kernel
from offscope.names.stable import stable
from offscope.names.text import counted, size_text, words
from offscope.views.sheets.device import KERNELS_TAB, DeviceSheet, differences_first
from offscope.views.sheets.pairs import compared, files_of, pairs_in
from offscope.views.sheets.sheet import Column, Line, Scope, SheetRow, Span, common_mark
from offscope.views.wording.code_words import grade_of, uses

_BRIEF = {
    Grade.NOT_COMPARED: "unknown",
    Grade.MAYBE_DATA: "data?",
    Grade.SCHEDULING: "schedule",
    Grade.DATA: "data",
    Grade.OPERANDS: "operands",
    Grade.OTHER: "changed",
    Grade.SHORTER: "shorter",
    Grade.LONGER: "longer",
    Grade.STUB: "restored",
}


def rows_by_kernel(pair: Pair, scope: Scope) -> list[list[Row[Placed]]]:
    """Each kernel's rows, a row for each target."""
    table, rows = pair.device, pair.device.kernels
    if scope.narrows_images:
        rows = [r for r in rows if any(scope.holds(p.image) for p in (r.old, r.new) if p)]

    def key(row: Row[Placed]) -> str:
        name = stable((row.old or row.item).kernel.name)
        return name if row.old else table.predecessors.get(name, name)

    return list(grouped(rows, key).values())


def _weight(place: Placed) -> int:
    figures = place.kernel.resources
    return (figures.registers or 0) + (figures.scratch or 0) // 4 if figures else 0


def _interest(row: Row[Placed]) -> tuple[int, ...]:
    """Of a kernel's targets, the row shows the one that changed the most, or else takes the most."""
    growth = abs(_weight(row.new) - _weight(row.old)) if row.old and row.new else 0
    became_stub = bool(row.old and row.new and row.new.kernel.stub and not row.old.kernel.stub)
    grade = [None, *Grade].index(grade_of(row))
    both = bool(row.old and row.new)
    return both, became_stub, bool(row.differences), growth, grade, _weight(row.item)


def _figures(place: Placed) -> dict[str, str]:
    kernel = place.kernel
    figures = asdict(kernel.resources) if kernel.resources else {}
    found = {key.replace("_", " "): f"{n:,}" for key, n in figures.items() if n is not None}
    found |= {
        "requires": ", ".join((*place.image.requires, *kernel.requires)),
        "floating point": ", ".join((*place.image.fp_mode, *kernel.fp_mode)),
        "options": f"{place.image.compile_options} {place.image.link_options}".strip(),
    }
    found |= {key: words(value) for key, value in kernel.facts.items()}
    return {key: text for key, text in found.items() if text}


class Kernels(DeviceSheet[Placed]):
    """A row's first source is the one whose figures it shows."""

    title = "Kernels"
    tab = KERNELS_TAB
    table = TableName.KERNELS
    noun = "kernel"
    groupings: tuple[str, ...] = ("template", "namespace")
    folds_by = "template"
    sortings = ("name", "growth", "size", "change")
    opens = "code"

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return any(image.kernels for file in files_of(report) for image in file.images)

    def __init__(self, report: Report, scope: Scope) -> None:
        pairs = [pair for pair in pairs_in(report, scope) if pair.old.images or pair.new.images]
        super().__init__(report, pairs, lambda pair: ())
        self.set_rows([row for pair in pairs for row in self._rows_of(pair, scope)])
        places = [place for row in self.rows for place in row.items]
        targets = {source.item.image.target for row in self.rows for source in row.sources}
        graded = any(r.item.kernel.stub or grade_of(r.sources[0]) for r in self.rows)
        self._measured = any(place.kernel.resources for place in places)
        demanding = any(p.image.requires or p.kernel.requires for p in places)
        widest = max((len(place.image.target) for place in places), default=0)
        wanted = (
            (len(targets) > 1, Column("target", min(widest, 14) + 4, shared=True)),
            (graded, Column("code", 8, shared=True)),
            (self._measured, Column("regs", 4, right=True, both=7)),
            (self._measured, Column("shared", 6, right=True, spare=True, both=11)),
            (self._measured, Column("scratch", 7, right=True, spare=True, both=9)),
            (demanding and not self._measured, Column("needs", 9, spare=True)),
        )
        self._shown = [on for on, _ in wanted]
        self.columns = tuple(column for on, column in wanted if on)

    def _rows_of(self, pair: Pair, scope: Scope) -> list[SheetRow[Placed]]:
        rows = [self._folded(pair, members) for members in rows_by_kernel(pair, scope)]
        if self.alone or not (hints := pair.device.hints):
            return rows
        # A removed kernel and its likely successor share a row.
        added, joined = {row.name: row for row in rows if row.mark == "+"}, set()
        for at, row in enumerate(rows):
            hint = hints.get(row.name) if row.mark == "-" else None
            if hint and (heir := added.pop(hint.name, None)):
                rows[at] = row._replace(mark="±", new=heir.new, sources=row.sources + heir.sources)
                joined.add(heir.sources[0])
        return [row for row in rows if row.sources[0] not in joined]

    def _folded(self, pair: Pair, members: list[Row[Placed]]) -> SheetRow[Placed]:
        shown = max(members, key=_interest)
        sources = (shown, *(member for member in members if member is not shown))
        row = self.row(pair.path, shown)._replace(sources=sources)
        if self.alone or len(members) == 1:
            return row
        # A target that came or went with all its kernels is no change of each kernel.
        marks = {m.mark for m in members if m.item.image.target in pair.device.shared}
        if not marks:
            marks = {member.mark for member in members}
        return row._replace(mark=common_mark(marks))

    def label(self, item: Placed) -> tuple[str, str]:
        return item.kernel.name, readable_kernel(item.kernel.name)

    def cells(self, row: SheetRow[Placed], item: Placed) -> list[Span]:
        others = len({source.item.image.target for source in row.sources}) - 1
        figures, grade = item.kernel.resources, grade_of(row.sources[0])
        code = (_BRIEF[grade], "changed") if grade else ("", "")
        if stub := row.item.kernel.stub:
            code = stub.rpartition(" ")[2], "warning"
        numbers = (figures.registers, figures.shared, figures.scratch) if figures else (None,) * 3
        cells = [
            (f"{item.image.target or '(none)'}{f' +{others}' if others else ''}", "dim"),
            code,
            *(("" if n is None else str(n), "" if n else "dim") for n in numbers),
            (" ".join((*item.image.requires, *item.kernel.requires)), ""),
        ]
        return [cell for cell, on in zip(cells, self._shown, strict=True) if on]

    def by_target(self, row: SheetRow[Placed]) -> list[SheetRow[Placed]]:
        """A row for each image that holds the kernel."""
        return [self.row(row.file, source) for source in row.sources]

    def remarks(self, row: SheetRow[Placed]) -> list[str]:
        kernel, image = row.item.kernel, row.item.image
        remarks = []
        if kernel.resources and kernel.resources.spills:
            remarks.append(f"spills {kernel.resources.spills:,}")
        if self._measured:  # Else the requirements have a column.
            remarks += [*image.requires, *kernel.requires]
        if kernel.stub:
            remarks.append(f"a stub: {kernel.stub}")
        return remarks

    def size(self, item: Placed) -> int:
        return _weight(item) if self._measured else item.image.size

    def about(self, row: SheetRow[Placed]) -> Iterator[Line]:
        lines = differences_first(*row.each(_figures))
        head: Line = [(f"{row.item.image.target}   ", "info")]
        yield head + [span for line in (*self._code(row), *lines) for span in (*line, ("   ", ""))]
        for mark, label in (("-", "not built any more for"), ("+", "newly built for")):
            targets = [s.item.image.target for s in row.sources if s.mark == mark]
            if targets and row.old and row.new and row.mark != "±":
                yield [(f"{label}  ", "dim"), (", ".join(targets), "")]
        built = dict.fromkeys(source.item.image.target for source in row.sources)
        if len(built) > 1:
            yield [(f"{counted(len(built), 'target')}  ", "dim"), (", ".join(built), "")]
        image = row.item.image
        yield [
            ("image  ", "dim"),
            (f"{image.format}, {size_text(image.size)}  {image.location}", ""),
        ]

    def _code(self, row: SheetRow[Placed]) -> Iterator[Line]:
        places = (p for p in row.items if p.kernel.body or is_quick_to_decode(p.image))
        found = (body_of(place, self.report.given.decode or no_decoder) for place in places)
        if len(bodies := [body for body in found if isinstance(body, Body)]) == len(row.items):
            old, new = bodies[0], bodies[-1]
            yield compared("instructions", f"{old.length:,}", f"{new.length:,}")
            yield compared("uses", uses(old), uses(new))

    def kernels(self, row: SheetRow[Placed]) -> list[tuple[str, Row[Placed]]]:
        if row.mark == "±":
            return [(row.file, Row(row.old, row.new))]
        return [(row.file, row.sources[0])]
