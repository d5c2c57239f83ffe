"""How far a report reaches: what was out of sight, or was not looked at. None of it is a gap."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from offscope.diff.result import Blind
from offscope.model import Build, Depth
from offscope.names.paths import is_compiled, is_device_file
from offscope.platforms.gpus.side_files import gpu_of

if TYPE_CHECKING:
    from offscope.diff.report import Report

_UNREAD_FORMATS = ("lto-ir", "spirv-shader", "opaque")


class Unchecked(Struct, frozen=True):
    part: Blind
    names: tuple[str, ...] = ()
    count: int = 0


class UnreadCode(NamedTuple):
    file: str
    kind: str = ""  # an image format or a language; empty if the whole file is such code


def unchecked(report: Report) -> Iterator[Unchecked]:
    files = [file for build in report.builds for file in build.files]
    unseen = {name for changes in report.installations for name in changes.new.unseen_libraries}
    if unseen:
        yield Unchecked("libraries", tuple(sorted(unseen)), len(unseen))
    if any(file.facts.type for file in files):
        yield Unchecked("types")
        yield Unchecked("host code")
    if report.new.depth < Depth.KERNELS:
        yield Unchecked("kernels")
    elif report.old and (count := report.kernels.not_compared):
        yield Unchecked("kernel code", count=count)
    if paths := tuple(dict.fromkeys(code.file for code in unread_code(report.new))):
        yield Unchecked("device code", paths, len(paths))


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
