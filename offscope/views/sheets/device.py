"""Images, kernels and targets."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import asdict

from offscope.diff.report import Report
from offscope.diff.tables.code import Grade, body_of
from offscope.diff.tables.device_code import IndexedImage, Placed, TargetCode
from offscope.diff.tables.row import Row
from offscope.model import Body, Image, Value
from offscope.names.cxx import parts, template, unwrapped
from offscope.names.demangle import readable_kernel
from offscope.names.stable import stable_keys
from offscope.names.text import counted, natural, size_text, words
from offscope.sides import Side
from offscope.views.code_words import grade_of, uses
from offscope.views.sheets.pairs import PairSheet, compared, pairs_in
from offscope.views.sheets.sheet import (
    Column,
    Jump,
    Line,
    Payload,
    Scope,
    SheetRow,
    Span,
    bar,
)

T = TypeVar("T", IndexedImage, Placed)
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
NO_DEVICE_CODE = "There is no device code here."


class DeviceSheet(PairSheet[T]):
    part = "kernels"
    empty = NO_DEVICE_CODE

    def narrow(self, scope: Scope) -> int:
        """Keep the rows in scope, and give the width that their targets need."""
        if scope.container or scope.target is not None or scope.image:
            self.rows = [r for r in self.rows if any(scope.holds(item.image) for item in r.items)]
        targets = {row.item.image.target for row in self.rows}
        order = {target: index for index, target in enumerate(sorted(targets, key=natural))}
        self.rows.sort(key=lambda row: order[row.item.image.target])
        return min(max(map(len, targets), default=0), 16)

    def group(self, row: SheetRow[T], by: str) -> str:
        if by == "target":
            return row.item.image.target or "(empty)"
        if by == "namespace":
            return f"{parts(unwrapped(row.text)).scope}::"
        return template(row.text) if by == "template" else row.file

    def payloads(self, row: SheetRow[T]) -> list[Payload]:
        pair = self.pair(row)
        sides = zip(Side, (pair.old, pair.new), (row.old, row.new), strict=True)
        return [Payload(side, file, item.image) for side, file, item in sides if item]


def _metadata(image: Image) -> dict[str, str]:
    fields = asdict(image)
    facts, sets, kernels = fields.pop("facts"), fields.pop("properties"), fields.pop("kernels")
    flat: dict[str, Value] = {
        k.replace("_", " "): list(v) if isinstance(v, tuple) else v for k, v in fields.items() if v
    }
    flat |= {"kernels": len(kernels)} | facts
    flat |= {
        f"{name}: {key}": v for name, items in sets.items() for key, v in stable_keys(items).items()
    }
    return {key: words(value) for key, value in flat.items()}


def _differences_first(old: dict[str, str] | None, new: dict[str, str] | None) -> list[Line]:
    keys = {**(old or {}), **(new or {})}
    lines = [
        compared(key, *(side.get(key, "") if side else None for side in (old, new))) for key in keys
    ]
    return sorted(
        lines, key=lambda line: (len(line) == 2, line[0][0].startswith(("sha256", "location")))
    )


class Images(DeviceSheet[IndexedImage]):
    noun = "image"
    groupings: tuple[str, ...] = ("target", "template")
    sortings = ("name", "size", "growth", "change")
    enter = "Kernels"

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: pair.device.images)
        width = self.narrow(scope)
        self.columns = (
            Column("target", max(width, 6)),
            Column("format", 7, spare=True),
            Column("size", 9, right=True, both=19),
        )

    def label(self, item: IndexedImage) -> tuple[str, str]:
        if not item.image.kernels:
            return (text := f"(no kernels) {item.image.location}"), text
        first = min(kernel.name for kernel in item.image.kernels)
        if len(item.image.kernels) == 1:
            return first, readable_kernel(first)
        return (
            first,
            f"{template(readable_kernel(first)).removesuffix('<>')} and {len(item.image.kernels) - 1:,} more",
        )

    def cells(self, row: SheetRow[IndexedImage], item: IndexedImage) -> list[Span]:
        return [
            (item.image.target or "(empty)", ""),
            (item.image.format, "dim"),
            (size_text(item.image.size), ""),
        ]

    def size(self, item: IndexedImage) -> int:
        return item.image.size

    def about(self, row: SheetRow[IndexedImage]) -> Iterator[Line]:
        yield from _differences_first(
            *(_metadata(i.image) if i else None for i in (row.old, row.new))
        )

    def kernels(self, row: SheetRow[IndexedImage]) -> list[tuple[str, Row[Placed]]]:
        if len(row.item.kernel_keys) != 1:
            return []
        rows = self.pair(row).device.rows_of(min(row.item.kernel_keys), [row.item.image.target])
        return [(row.file, each) for each in rows]

    def jump(self, row: SheetRow[IndexedImage]) -> Jump | None:
        def keep(other: SheetRow[Placed]) -> bool:
            return any(place.home in row.items for place in other.items)

        return (
            Jump("Kernels", f"in one {row.item.image.target} image", keep)
            if row.item.image.kernels
            else None
        )


def _figures(place: Placed) -> dict[str, str]:
    kernel = place.kernel
    figures = asdict(kernel.resources) if kernel.resources else {}
    found = {
        key.replace("_", " "): f"{value:,}" for key, value in figures.items() if value is not None
    }
    found |= {
        "requires": ", ".join((*place.image.requires, *kernel.requires)),
        "floating point": ", ".join((*place.image.fp_mode, *kernel.fp_mode)),
        "options": f"{place.image.compile_options} {place.image.link_options}".strip(),
    }
    return {
        key: text
        for key, text in (found | {k: words(v) for k, v in kernel.facts.items()}).items()
        if text
    }


def code_cell(row: Row[Placed], item: Placed) -> Span:
    if item.kernel.stub:
        return item.kernel.stub.rpartition(" ")[2], "warning"
    grade = grade_of(row) if item is row.new else None
    return (_BRIEF[grade], "changed") if grade else ("", "")


class Kernels(DeviceSheet[Placed]):
    noun = "kernel"
    groupings: tuple[str, ...] = ("template", "namespace", "target")
    sortings = ("name", "growth", "size", "change")
    enter = "Code"

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: pair.device.kernels)
        self.columns = (Column("target", max(self.narrow(scope), 6)),)
        self._measured = any(row.item.kernel.resources for row in self.rows)
        self._graded = any(row.item.kernel.stub or grade_of(row.sources[0]) for row in self.rows)
        if self._graded:
            self.columns += (Column("code", 8),)
        if self._measured:
            self.columns += (
                Column("regs", 4, True, both=7),
                Column("shared", 6, True, spare=True, both=11),
                Column("scratch", 7, True, both=9),
            )
        if any(
            p and (p.image.requires or (not self._measured and p.kernel.requires))
            for r in self.rows
            for p in (r.old, r.new)
        ):
            self.columns += (Column("needs", 9, spare=self._measured),)

    def label(self, item: Placed) -> tuple[str, str]:
        return item.kernel.name, readable_kernel(item.kernel.name)

    def cells(self, row: SheetRow[Placed], item: Placed) -> list[Span]:
        cells, figures = [(item.image.target or "(empty)", "dim")], item.kernel.resources
        if self._graded:
            cells.append(code_cell(row.sources[0], item))
        if self._measured:
            numbers = (
                (figures.registers, figures.shared, figures.scratch) if figures else (None,) * 3
            )
            cells += [
                ("" if number is None else str(number), "" if number else "dim")
                for number in numbers
            ]
        return [*cells, (" ".join((*item.image.requires, *item.kernel.requires)), "")][
            : len(self.columns)
        ]

    def size(self, item: Placed) -> int:
        figures = item.kernel.resources
        if figures:
            return (figures.registers or 0) + (figures.scratch or 0) // 4
        return 0 if self._measured else item.image.size

    def about(self, row: SheetRow[Placed]) -> Iterator[Line]:
        lines = _differences_first(
            *(_figures(place) if place else None for place in (row.old, row.new))
        )
        if lines:
            yield [span for line in lines for span in (*line, ("   ", ""))]
        yield from self._code(row)
        image = row.item.image
        yield [
            ("image  ", "dim"),
            (f"{image.target} {image.format}, {size_text(image.size)}  {image.location}", ""),
        ]

    def _code(self, row: SheetRow[Placed]) -> Iterator[Line]:
        # A walk of a large image would hold the cursor up.
        places = (p for p in row.items if p.kernel.body or p.image.size < 1 << 17)
        found = (body_of(place, self.report.analysis.walk) for place in places)
        if len(bodies := [body for body in found if isinstance(body, Body)]) == len(row.items):
            old, new = bodies[0], bodies[-1]
            lengths = compared("instructions", f"{old.length:,}", f"{new.length:,}")
            yield [*lengths, ("   ", ""), *compared("uses", uses(old), uses(new))]

    def kernels(self, row: SheetRow[Placed]) -> list[tuple[str, Row[Placed]]]:
        return [(row.file, row.sources[0])]


class Targets(PairSheet[TargetCode]):
    noun = "target"
    part = "images"
    empty = NO_DEVICE_CODE
    columns = (
        Column("kernels", 7, True),
        Column("packed", 9, True, spare=True),
        Column("unpacked", 9, True, both=19),
        Column("", 14),
    )
    name_room = 14
    sortings = ("order", "size", "growth", "change")
    enter = "Kernels"

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: pair.device.targets.values())
        self._largest = max(
            (self.size(t) for row in self.rows for t in (row.old, row.new) if t), default=0
        )
        self.grouped = "file" if self.several else None

    def label(self, item: TargetCode) -> tuple[str, str]:
        return item.name, item.name or "(empty)"

    def cells(self, row: SheetRow[TargetCode], item: TargetCode) -> list[Span]:
        return [
            (f"{len(item.kernels):,}", ""),
            (size_text(item.packed_size), "dim"),
            (size_text(item.size), ""),
            (bar(item.size, self._largest, 14), "bar"),
        ]

    def size(self, item: TargetCode) -> int:
        return item.size

    def about(self, row: SheetRow[TargetCode]) -> Iterator[Line]:
        def text(code: TargetCode) -> str:
            sizes = f"{code.size:,} bytes, {code.packed_size:,} packed"
            return (
                f"{counted(len(code.indexed), 'image')}, {sizes} {' '.join(sorted(code.devices))}"
            )

        yield compared(
            "has", *(text(code).strip() if code else None for code in (row.old, row.new))
        )

    def jump(self, row: SheetRow[TargetCode]) -> Jump | None:
        return Jump(
            "Kernels",
            f"for {row.text}",
            lambda r: r.file == row.file and r.item.image.target == row.name,
        )
