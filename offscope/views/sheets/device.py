"""Images and targets."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import asdict

from offscope.diff.report import Report
from offscope.diff.tables.device_code import IndexedImage, Placed, TargetCode
from offscope.diff.tables.row import Row, TableName
from offscope.model import Image, Value
from offscope.names.cxx import parts, template, unwrapped
from offscope.names.demangle import readable_kernel
from offscope.names.stable import stable_keys
from offscope.names.text import counted, natural, size_text
from offscope.sides import Side
from offscope.views.sheets.pairs import PairSheet, compared, files_of, pairs_in
from offscope.views.sheets.sheet import Column, Jump, Line, Payload, Scope, SheetRow, Span, Tab, bar

T = TypeVar("T", IndexedImage, Placed)
KERNELS_TAB = Tab(4, "Kernels")
NO_DEVICE_CODE = "There is no device code here."


class DeviceSheet(PairSheet[T]):
    part = "kernels"
    empty = NO_DEVICE_CODE

    def group(self, row: SheetRow[T], by: str) -> str:
        if by == "target":
            return row.item.image.target or "(empty)"
        if by == "namespace":
            return f"{parts(unwrapped(row.text)).scope}::"
        return template(row.text) if by == "template" else self.file_name(row.file)

    def payloads(self, row: SheetRow[T]) -> list[Payload]:
        pair = self.pair(row)
        sides = zip(Side, (pair.old, pair.new), (row.old, row.new), strict=True)
        return [Payload(side, file, item.image) for side, file, item in sides if item]


def _metadata(image: Image) -> dict[str, Value]:
    fields = asdict(image)
    facts, sets, kernels = fields.pop("facts"), fields.pop("properties"), fields.pop("kernels")
    flat: dict[str, Value] = {
        k.replace("_", " "): list(v) if isinstance(v, tuple) else v for k, v in fields.items() if v
    }
    flat |= {"kernels": len(kernels)} | facts
    flat |= {
        f"{name}: {key}": v for name, items in sets.items() for key, v in stable_keys(items).items()
    }
    return flat


def differences_first(old: dict[str, Value] | None, new: dict[str, Value] | None) -> list[Line]:
    keys = {**(old or {}), **(new or {})}
    lines = [
        compared(key, *(side.get(key, "") if side else None for side in (old, new))) for key in keys
    ]
    # A line of two spans has one value. A hash differs whenever anything does, so it says least.
    lines.sort(key=lambda line: (len(line) == 2, line[0][0].startswith(("sha256", "location"))))
    return lines


class Images(DeviceSheet[IndexedImage]):
    title = "Images"
    tab = KERNELS_TAB
    table = TableName.IMAGES
    noun = "image"
    groupings: tuple[str, ...] = ("target", "template")
    folds_by = "template"
    sortings = ("name", "size", "growth", "change")
    enter = "Kernels"

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return any(file.images for file in files_of(report))

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: pair.device.images)
        if scope.narrows_images:
            self.rows = [r for r in self.rows if any(scope.holds(item.image) for item in r.items)]
        targets = sorted({row.item.image.target for row in self.rows}, key=natural)
        self.rows.sort(key=lambda row: targets.index(row.item.image.target))
        width = min(max(map(len, targets), default=0), 16)
        self.columns = (
            Column("target", max(width, 6), shared=True),
            Column("format", 7, spare=True),
            Column("size", 9, right=True, both=19),
        )

    def label(self, item: IndexedImage) -> tuple[str, str]:
        kernels = item.image.kernels
        if not kernels:
            text = f"(no kernels) {item.image.location}"
            return text, text
        first = min(kernel.name for kernel in kernels)
        text = readable_kernel(first)
        if len(kernels) > 1:
            text = f"{template(text).removesuffix('<>')} and {len(kernels) - 1:,} more"
        return first, text

    def cells(self, row: SheetRow[IndexedImage], item: IndexedImage) -> list[Span]:
        return [
            (item.image.target or "(empty)", ""),
            (item.image.format, "dim"),
            (size_text(item.image.size), ""),
        ]

    def size(self, item: IndexedImage) -> int:
        return item.image.size

    def about(self, row: SheetRow[IndexedImage]) -> Iterator[Line]:
        yield from differences_first(*row.each(lambda item: _metadata(item.image)))

    def kernels(self, row: SheetRow[IndexedImage]) -> list[tuple[str, Row[Placed]]]:
        if len(row.item.kernel_keys) != 1:
            return []
        rows = self.pair(row).device.rows_of(min(row.item.kernel_keys), [row.item.image.target])
        return [(row.file, each) for each in rows]

    def jump(self, row: SheetRow[IndexedImage]) -> Jump | None:
        image = row.item.image
        scope = Scope(files=frozenset([row.file]), image=image.sha256)
        label = f"in one {image.target} image"
        return Jump(TableName.KERNELS, label, bool, scope=scope) if image.kernels else None


class Targets(PairSheet[TargetCode]):
    title = "Targets"
    tab = Tab(5, "GPUs")
    table = TableName.TARGETS
    noun = "target"
    part = "images"
    empty = NO_DEVICE_CODE
    columns = (
        Column("kernels", 7, right=True),
        Column("packed", 9, right=True, spare=True),
        Column("unpacked", 9, right=True, both=19),
        Column("", 14),
    )
    name_room = 14
    opens_on_changes = False
    sortings = ("order", "size", "growth", "change")
    enter = "Kernels"

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return any(file.images for file in files_of(report))

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: pair.device.targets.values())
        self.grouped = "file" if self.several else None

    def label(self, item: TargetCode) -> tuple[str, str]:
        return item.name, item.name or "(empty)"

    def cells(self, row: SheetRow[TargetCode], item: TargetCode) -> list[Span]:
        return [
            (f"{len(item.kernels):,}", ""),
            (size_text(item.packed_size), "dim"),
            (size_text(item.size), ""),
            (bar(item.size, self.largest, 14), "bar"),
        ]

    def remarks(self, row: SheetRow[TargetCode]) -> list[str]:
        code, images = row.item, row.item.images
        relocatable = sum(image.relocatable for image in images)
        formats = "/".join(sorted({image.format for image in images}))
        amount = counted(len(images) - relocatable, "image")
        if relocatable:
            amount += f" + {relocatable:,} relocatable"
        remarks = [amount]
        total = len(self.pair(row).device.new.names)
        if len(code.kernels) < total:
            remarks.append(f"only {len(code.kernels):,} of {total:,} kernels")
        return [*remarks, formats, " ".join(sorted(code.devices))]

    def size(self, item: TargetCode) -> int:
        return item.size

    def about(self, row: SheetRow[TargetCode]) -> Iterator[Line]:
        def text(code: TargetCode) -> str:
            return f"{code.size:,} ({code.packed_size:,} packed)"

        yield compared("images", *row.each(lambda code: f"{len(code.indexed):,}"))
        yield compared("bytes", *row.each(text))
        if any(code.devices for code in row.items):
            yield compared("built for", *row.each(lambda code: sorted(code.devices)))

    def jump(self, row: SheetRow[TargetCode]) -> Jump | None:
        scope = Scope(files=frozenset([row.file]), target=row.name)
        return Jump(TableName.KERNELS, f"for {row.text}", bool, scope=scope)
