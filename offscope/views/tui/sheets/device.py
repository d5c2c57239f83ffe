"""Images, kernels and targets."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from offscope.diff import alignment
from offscope.diff.device import Placed
from offscope.diff.result import Change, Finding
from offscope.diff.rules.common import words
from offscope.model import Image, Value
from offscope.names.cxx import parts, template, unwrapped
from offscope.names.demangle import readable_kernel
from offscope.names.stable import stable_keys
from offscope.names.text import counted, natural, size_text
from offscope.views.tui.sheets.sheet import Column, Jump, Line, Payload, Row, Scope, Span, bar
from offscope.views.tui.sheets.view import PairSheet, View, compared

NO_DEVICE_CODE = "There is no device code here."


class DeviceSheet(PairSheet):
    part = "kernels"
    empty = NO_DEVICE_CODE

    def image(self, item: Any) -> Image:
        image: Image = item
        return image

    def narrow(self, scope: Scope) -> int:
        """Keep the rows in scope, and give the width that their targets need."""
        if scope.container or scope.target is not None or scope.image:
            self.rows = [
                r
                for r in self.rows
                if any(i and scope.holds(self.image(i)) for i in (r.old, r.new))
            ]
        targets = {self.image(row.item).target for row in self.rows}
        order = {target: index for index, target in enumerate(sorted(targets, key=natural))}
        self.rows.sort(key=lambda row: order[self.image(row.item).target])
        return min(max(map(len, targets), default=0), 16)

    def group(self, row: Row, by: str) -> str:
        if by == "target":
            return self.image(row.item).target or "(empty)"
        if by == "namespace":
            return f"{parts(unwrapped(row.text)).scope}::"
        return template(row.text) if by == "template" else row.file

    def payloads(self, row: Row) -> list[Payload]:
        pair = self.view.by_path[row.file]
        sides = enumerate(((pair.old, row.old), (pair.new, row.new)))
        return [Payload(side, file, self.image(item)) for side, (file, item) in sides if item]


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


class Images(DeviceSheet):
    noun = "image"
    groupings: tuple[str, ...] = ("target", "template")
    sortings = ("name", "size", "growth", "change")
    enter = "Kernels"

    def __init__(self, view: View, scope: Scope) -> None:
        super().__init__(view, view.pairs(scope), alignment.images)
        width = self.narrow(scope)
        self.columns = (
            Column("target", max(width, 6)),
            Column("format", 7, spare=True),
            Column("size", 9, right=True, both=19),
        )

    def label(self, item: Any) -> tuple[str, str]:
        if not item.kernels:
            return (text := f"(no kernels) {item.location}"), text
        first = min(kernel.name for kernel in item.kernels)
        if len(item.kernels) == 1:
            return first, readable_kernel(first)
        return (
            first,
            f"{template(readable_kernel(first)).removesuffix('<>')} and {len(item.kernels) - 1:,} more",
        )

    def cells(self, row: Row, item: Any) -> list[Span]:
        return [(item.target or "(empty)", ""), (item.format, "dim"), (size_text(item.size), "")]

    def size(self, item: Any) -> int:
        return int(item.size)

    def changes(self, row: Row) -> list[tuple[Finding, Change]]:
        return []

    def about(self, row: Row) -> Iterator[Line]:
        yield from _differences_first(*(image and _metadata(image) for image in (row.old, row.new)))

    def jump(self, row: Row) -> Jump | None:
        images = {id(row.old), id(row.new)}

        def keep(other: Row) -> bool:
            return any(place and id(place.image) in images for place in (other.old, other.new))

        return (
            Jump("Kernels", f"in one {row.item.target} image", keep) if row.item.kernels else None
        )


def _figures(place: Placed) -> dict[str, str]:
    kernel = place.kernel
    figures = asdict(kernel.resources) if kernel.resources else {}
    found = {
        key.replace("_", " "): f"{value:,}" for key, value in figures.items() if value is not None
    }
    found |= {
        "requires": ", ".join((*place.image.requires, *kernel.requires)),
        "floating point": ", ".join(kernel.fp_mode),
    }
    return {
        key: text
        for key, text in (found | {k: words(v) for k, v in kernel.facts.items()}).items()
        if text
    }


class Kernels(DeviceSheet):
    noun = "kernel"
    groupings: tuple[str, ...] = ("template", "namespace", "target")
    sortings = ("name", "growth", "size", "change")
    enter = "Image"

    def __init__(self, view: View, scope: Scope) -> None:
        super().__init__(view, view.pairs(scope), alignment.kernels)
        self.columns = (Column("target", max(self.narrow(scope), 6)),)
        self._measured = any(row.item.kernel.resources for row in self.rows)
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

    def image(self, item: Any) -> Image:
        return super().image(item.image)

    def label(self, item: Any) -> tuple[str, str]:
        return item.kernel.name, readable_kernel(item.kernel.name)

    def cells(self, row: Row, item: Any) -> list[Span]:
        cells, figures = [(item.image.target or "(empty)", "dim")], item.kernel.resources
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

    def size(self, item: Any) -> int:
        figures = item.kernel.resources
        return (
            (figures.registers or 0) + (figures.scratch or 0) // 4
            if figures
            else int(item.image.size) * (not self._measured)
        )

    def changes(self, row: Row) -> list[tuple[Finding, Change]]:
        target = row.item.image.target
        return [
            (f, c) for f, c in super().changes(row) if not c.scope or target in c.scope.split(", ")
        ]

    def about(self, row: Row) -> Iterator[Line]:
        lines = _differences_first(*(place and _figures(place) for place in (row.old, row.new)))
        if lines:
            yield [span for line in lines for span in (*line, ("   ", ""))]
        image = row.item.image
        yield [
            ("image  ", "dim"),
            (f"{image.target} {image.format}, {size_text(image.size)}  {image.location}", ""),
        ]

    def jump(self, row: Row) -> Jump | None:
        old, new = (place and place.image for place in (row.old, row.new))
        return Jump(
            "Images",
            f"image of {template(row.text)}",
            lambda r: (not old or r.old is old) and (not new or r.new is new),
        )


class Targets(PairSheet):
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

    def __init__(self, view: View, scope: Scope) -> None:
        super().__init__(view, view.pairs(scope), alignment.targets)
        self._largest = max(
            (self.size(t) for row in self.rows for t in (row.old, row.new) if t), default=0
        )
        self.grouped = "file" if self.several else None

    def label(self, item: Any) -> tuple[str, str]:
        return item.name, item.name or "(empty)"

    def cells(self, row: Row, item: Any) -> list[Span]:
        totals = item.value
        cells = [
            (f"{totals['kernels']:,}", ""),
            (size_text(totals["packed"]), "dim"),
            (size_text(totals["size"]), ""),
        ]
        return [
            *cells,
            (bar(totals["size"], self._largest, 14), "bar"),
        ]

    def size(self, item: Any) -> int:
        return int(item.value["size"])

    def changes(self, row: Row) -> list[tuple[Finding, Change]]:
        devices = {name for item in (row.old, row.new) if item for name in item.note.split()}
        return super().changes(row) + [
            p for name in sorted(devices) for p in self.view.changes.get((row.file, name), ())
        ]

    def about(self, row: Row) -> Iterator[Line]:
        def text(item: Any) -> str:
            totals = item.value
            sizes = f"{totals['size']:,} bytes, {totals['packed']:,} packed"
            return f"{counted(totals['images'], 'image')}, {sizes} {item.note}".strip()

        yield compared("has", *(item and text(item) for item in (row.old, row.new)))

    def jump(self, row: Row) -> Jump | None:
        return Jump(
            "Kernels",
            f"for {row.text}",
            lambda r: r.file == row.file and r.item.image.target == row.name,
        )
