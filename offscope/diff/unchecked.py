"""How far a report reaches: what was out of sight, or was not looked at. None of it is a gap."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from offscope.diff.result import Blind
from offscope.model import Build, Depth
from offscope.model.types import Absence
from offscope.names.paths import is_compiled, is_device_file
from offscope.platforms.gpus.side_files import gpu_of

if TYPE_CHECKING:
    from offscope.diff.report import Report

_UNREAD_FORMATS = ("lto-ir", "spirv-shader", "opaque")


class Unchecked(Struct, frozen=True):
    part: Blind
    names: tuple[str, ...] = ()
    count: int = 0


class UntypedExports(Unchecked, frozen=True):
    """`count` is that of the exports whose types were not compared."""

    compared: int = 0
    reasons: tuple[tuple[Absence, int], ...] = ()  # the commonest first


class UndefinedClasses(Unchecked, frozen=True):
    """The debug information only declares them."""


class UntypedConsumers(Unchecked, frozen=True):
    """Their library has types, but they have none."""


class UnreadCode(NamedTuple):
    file: str
    kind: str = ""  # an image format or a language; empty if the whole file is such code


def unchecked(report: Report) -> Iterator[Unchecked]:
    files = [file for build in report.builds for file in build.files]
    unseen = {name for changes in report.installations for name in changes.new.unseen_libraries}
    if unseen:
        yield Unchecked("libraries", tuple(sorted(unseen)), len(unseen))
    if any(file.facts.type for file in files):
        yield from _types(report)
        yield Unchecked("host code")
    if report.new.depth < Depth.KERNELS:
        yield Unchecked("kernels")
    elif report.old and (count := report.kernels.not_compared):
        yield Unchecked("kernel code", count=count)
    if paths := tuple(dict.fromkeys(code.file for code in unread_code(report.new))):
        yield Unchecked("device code", paths, len(paths))


def _types(report: Report) -> Iterator[Unchecked]:
    tally = report.types
    if tally.lacking or not (tally.compared or tally.modules):
        reasons = tuple(sorted(tally.lacking.items(), key=lambda item: (-item[1], item[0])))
        yield UntypedExports("types", (), tally.lacking.total(), tally.compared, reasons)
    if names := tuple(sorted(tally.undefined)):
        yield UndefinedClasses("types", names, len(names))
    if paths := tuple(sorted(tally.untyped_consumers)):
        yield UntypedConsumers("types", paths, len(paths))


def unread_code(build: Build) -> list[UnreadCode]:
    """The device code that offscope names, but does not read. What a program loads comes first."""
    compiled, inside, sources = [], [], []
    for file in build.files:
        kinds = {image.format for image in file.images if image.format in _UNREAD_FORMATS}
        inside += [UnreadCode(file.path, kind) for kind in sorted({*kinds, *file.unread_code})]
        if file.opaque and is_compiled(file.name):
            compiled.append(UnreadCode(file.path))
        elif file.opaque and (is_device_file(file.name) or gpu_of(file)):
            sources.append(UnreadCode(file.path))
    return [*compiled, *inside, *sources]
