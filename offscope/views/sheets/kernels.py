"""The kernels: a row for each, whatever the number of its targets."""

from collections.abc import Iterator

from msgspec.structs import asdict

from offscope.diff.report import Report
from offscope.diff.tables.code import Grade, body_of, no_decoder
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, Row, TableName, differing
from offscope.grouping import grouped
from offscope.kernels.kernel_view import is_quick_to_decode
from offscope.model import Body
from offscope.names.demangle import readable_kernel
from offscope.names.parameters import detail_in, differing_places
from offscope.names.stable import stable
from offscope.names.text import counted, size_text, words
from offscope.platforms.gpus.blocks import limits_of
from offscope.views.sheets.device import KERNELS_TAB, DeviceSheet, differences_first
from offscope.views.sheets.pairs import compared, files_of, pairs_in, run_together
from offscope.views.sheets.sheet import Column, Line, Scope, SheetRow, Span, common_mark, percent
from offscope.views.wording.code_words import grade_of, uses
from offscope.views.wording.launches import largest_block, signature

_SORTED_AS = {"register growth": "growth", "registers": "size", "image size": "size"}
_RESOURCES = {
    "shared": "shared bytes",
    "scratch": "scratch bytes",
    "constant": "constant bytes",
    "simd": "SIMD width",
}
# For code whose number of instructions stayed the same, or is not known.
_BRIEF = {
    Grade.NOT_COMPARED: "unknown",
    Grade.MAYBE_DATA: "data?",
    Grade.SCHEDULING: "timing",
    Grade.DATA: "data",
    Grade.OPERANDS: "operands",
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


def _lengths(row: Row[Placed]) -> tuple[int, int] | None:
    """The old and the new number of instructions, where the comparison found other code."""
    for _, found in differing([row], Aspect.CODE):
        if isinstance(found.old, int) and isinstance(found.new, int):
            return found.old, found.new
    return None


def _growth(row: Row[Placed]) -> float:
    old, new = _lengths(row) or (1, 1)
    return (new - old) / max(old, 1)


def _interest(row: Row[Placed]) -> tuple[float, ...]:
    """Of a kernel's targets, the row shows the one that changed the most, or else takes the most."""
    growth = abs(_weight(row.new) - _weight(row.old)) if row.old and row.new else 0
    became_stub = bool(row.old and row.new and row.new.kernel.stub and not row.old.kernel.stub)
    grade = [None, *Grade].index(grade_of(row))
    both = bool(row.old and row.new)
    return (
        both,
        became_stub,
        bool(row.differences),
        growth,
        grade,
        abs(_growth(row)),
        _weight(row.item),
    )


def _parameters(place: Placed, others: list[Placed]) -> str:
    """A cubin has only their sizes, so it borrows the types from the PTX beside it."""
    if (own := place.kernel.parameters) is None:
        return ""
    lists = (other.kernel.parameters or () for other in others)
    return signature(max((own, *(p for p in lists if not differing_places(own, p))), key=detail_in))


def _figures(place: Placed, others: list[Placed]) -> dict[str, str]:
    """`others` are the same kernel for its other targets."""
    kernel = place.kernel
    figures = asdict(kernel.resources) if kernel.resources else {}
    found = {
        "parameters": _parameters(place, others),
        "largest block": largest_block(limits_of(kernel, place.image), place.image.format),
    }
    for key, n in figures.items():
        if n is not None:
            found[_RESOURCES.get(key, key.replace("_", " "))] = f"{n:,}"
    found |= {
        "requires": ", ".join((*place.image.requires, *kernel.requires)),
        "floating point": ", ".join(kernel.fp_mode),
    }
    found |= {key: words(value) for key, value in kernel.facts.items()}
    return {key: text for key, text in found.items() if text}


def _of_the_image(row: SheetRow[Placed]) -> Iterator[Line]:
    """An image's flags are those of all its kernels together, so another split changes them too."""
    image = row.item.image
    content = f"{image.format}, {size_text(image.size)}, {counted(len(image.kernels), 'kernel')}"
    yield [("in the image  ", "dim"), (f"{content}; {image.location}", "")]
    flags = row.each(lambda place: ", ".join(place.image.fp_mode))
    if len({place.home.kernel_keys for place in row.items}) > 1:
        flags = None, flags[1]
    if any(flags):
        yield compared("the whole image's floating-point flags", *flags)
    options = row.each(lambda p: f"{p.image.compile_options} {p.image.link_options}".strip())
    if any(options):
        yield compared("the whole image's options", *options)


class Kernels(DeviceSheet[Placed]):
    """A row's first source is the one whose figures it shows."""

    title = "Kernels"
    tab = KERNELS_TAB
    table = TableName.KERNELS
    noun = "kernel"
    groupings: tuple[str, ...] = ("template", "namespace")
    folds_by = "template"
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
        counts = [n for row in self.rows for n in _lengths(row.sources[0]) or ()]
        digits = len(f"{max(counts, default=0):,}")
        self.sortings = tuple(self._sortings(grew=bool(counts)))
        wanted = (
            (len(targets) > 1, Column("target", min(max(widest, 6), 14), shared=True)),
            (graded, Column("code" if self.alone else "change", 8, right=True, shared=True)),
            (counts, Column("instr.", max(digits, 6), right=True, both=2 * digits + 1)),
            (self._measured, Column("regs", 4, right=True, both=7)),
            (self._measured, Column("shared", 6, right=True, spare=True, both=11)),
            (self._measured, Column("scratch", 7, right=True, spare=True, both=9)),
            (demanding and not self._measured, Column("needs", 9, spare=True)),
        )
        self._shown = [bool(on) for on, _ in wanted]
        self.columns = tuple(column for on, column in wanted if on)

    def _sortings(self, grew: bool) -> Iterator[str]:
        yield "name"
        if grew:
            yield "growth"
        if self._measured and not self.alone:
            yield "register growth"
        yield "registers" if self._measured else "image size"
        if not self.alone:
            yield "change"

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
        figures, grade = item.kernel.resources, grade_of(row.sources[0])
        lengths = _lengths(row.sources[0])
        code = ("", "")
        if stub := row.item.kernel.stub:
            code = stub.rpartition(" ")[2], "warning"
        elif grade:
            growth = percent(*lengths) if lengths else ""
            code = growth or _BRIEF.get(grade, "opcodes"), "changed"
        length = f"{lengths[item is not row.old]:,}" if lengths else ""
        numbers = (figures.registers, figures.shared, figures.scratch) if figures else (None,) * 3
        cells = [
            (item.image.target or "(none)", "dim"),
            code,
            (length, ""),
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

    def sort_key(self, row: SheetRow[Placed], sorting: str) -> float:
        if sorting == "growth":
            return _growth(row.sources[0])
        return super().sort_key(row, _SORTED_AS.get(sorting, sorting))

    def about(self, row: SheetRow[Placed]) -> Iterator[Line]:
        def figures(place: Placed) -> dict[str, str]:
            others = (source.old if place is row.old else source.new for source in row.sources)
            return _figures(place, [other for other in others if other])

        lines = differences_first(*row.each(figures))
        if lines := [*self._code(row), *lines]:
            yield [(f"on {row.item.image.target}:  ", "info"), *run_together(lines)]
        for mark, label in (("-", "no longer built for"), ("+", "newly built for")):
            targets = [s.item.image.target for s in row.sources if s.mark == mark]
            if targets and row.old and row.new and row.mark != "±":
                yield [(f"{label}  ", "dim"), (", ".join(targets), "")]
        built = dict.fromkeys(source.item.image.target for source in row.sources)
        if len(built) > 1:
            yield [(f"its {counted(len(built), 'target')}  ", "dim"), (", ".join(built), "")]
        yield from _of_the_image(row)

    def _code(self, row: SheetRow[Placed]) -> Iterator[Line]:
        places = (p for p in row.items if p.kernel.body or is_quick_to_decode(p.image))
        found = (body_of(place, self.report.given.decode or no_decoder) for place in places)
        if len(bodies := [body for body in found if isinstance(body, Body)]) == len(row.items):
            old, new = bodies[0], bodies[-1]
            yield compared("instructions", f"{old.length:,}", f"{new.length:,}")
            if old.uses or new.uses:
                yield compared(
                    "uses", *(uses(body) if body.uses != () else "" for body in (old, new))
                )

    def kernels(self, row: SheetRow[Placed]) -> list[tuple[str, Row[Placed]]]:
        if row.mark == "±":
            return [(row.file, Row(row.old, row.new))]
        return [(row.file, row.sources[0])]
