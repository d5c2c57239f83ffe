"""CUDA cubins. The figures are those that `cuobjdump -res-usage` prints."""

import re
import sys
from collections.abc import Container, Iterator
from functools import lru_cache
from struct import Struct

from msgspec.structs import replace

from offscope.model import Image, Kernel, Resources, Value
from offscope.names.parameters import Parameters, untyped
from offscope.names.targets import dimensions
from offscope.parsers.base import Code
from offscope.parsers.code.sass import Sass
from offscope.parsers.host.elf_file import STT_FUNC, ElfFile
from offscope.parsers.images.device_elf import code_digest, open_elf
from offscope.parsers.window import ReadError, Truncated, Window

_RECORD, _FIGURE, _PARAMETER = Struct("<BBH"), Struct("<II"), Struct("<4xH2xI")
_TOOL_NOTE = Struct("<8xIIII")
_WITH_DATA = 4
_STACK, _REGISTERS, _ARCH_SPECIFIC = 0x12, 0x2F, 9
_SMALL_PARAMETER, _LARGE_PARAMETER, _PARAMETER_BYTES, _EXPLICIT_CLUSTER = 0x17, 0x45, 0x19, 0x3E
_LIMITS = {
    0x05: ("launch bound", Struct("<III")),
    0x10: ("work-group size", Struct("<III")),
    0x3D: ("cluster size", Struct("<III")),
    0x3F: ("cluster bound", Struct("<I")),
}
_OF_A_LAUNCH = {_SMALL_PARAMETER, _LARGE_PARAMETER, _PARAMETER_BYTES, _EXPLICIT_CLUSTER, *_LIMITS}
_ENTRY, _UNKNOWN_STACK = 0x10, 0xFFFFFFFF


Record = tuple[int, int, bytes]  # attribute, value and data


def _records(elf: ElfFile, name: str, wanted: Container[int]) -> Iterator[Record]:
    if not (section := elf.section(name)):
        return
    raw, at = elf.content(section).copy(), 0
    last = len(raw) - _RECORD.size
    while at <= last:
        form, attribute, value = _RECORD.unpack_from(raw, at)
        start = at + _RECORD.size
        at = start + value if form == _WITH_DATA else start
        if attribute in wanted:
            yield attribute, value, raw[start:at]
    if at < len(raw):
        raise Truncated(f"{name} ends inside a record")


def producer_of(data: Window) -> str | None:
    return _identity(open_elf(data))[1]


def headers(data: Window) -> Image:
    return Image(model="cuda", target=_identity(open_elf(data))[0])


def read(data: Window) -> Code:
    elf = open_elf(data)
    symbols = elf.symtab
    figures = {}
    for attribute, _, record in _records(elf, ".nv.info", (_STACK, _REGISTERS)):
        symbol, figure = Window(record).unpack(_FIGURE, 0, "a kernel's figure")
        figures[attribute, symbol] = figure
    target, producer, facts = _identity(elf)
    code = Sass(elf, target)
    kernels, defined, undefined = {}, set(), set()
    for index, (name, info, other, section, _, _) in enumerate(zip(*symbols, strict=True)):
        if info & 15 != STT_FUNC:
            continue
        if not section:
            undefined.add(name)
        elif other & _ENTRY and name not in kernels:
            kernels[name] = _kernel(
                elf, name, figures.get((_REGISTERS, index)), figures.get((_STACK, index), 0)
            )
        elif info >> 4 == 1:
            defined.add(name)
    return Code(
        Image(
            model="cuda",
            target=target,
            producer=producer,
            defined=tuple(sorted(defined)),
            undefined=tuple(sorted(undefined)),
            kernels=tuple(_at_a_glance(kernel, code) for kernel in kernels.values()),
            facts=facts,
        )
    )


def _at_a_glance(kernel: Kernel, code: Sass) -> Kernel:
    try:
        stub, fingerprint = code.stub(kernel.name), code.fingerprint(kernel.name, kernel.code or "")
    except ReadError:
        return kernel  # A diff says that its code was not compared.
    return replace(kernel, stub=stub, fingerprint=fingerprint)


def _kernel(elf: ElfFile, name: str, registers: int | None, stack: int) -> Kernel:
    text, shared, constant = (
        elf.section(f"{kind}.{name}") for kind in (".text", ".nv.shared", ".nv.constant0")
    )
    parameters, total, requires = _launch(tuple(_records(elf, f".nv.info.{name}", _OF_A_LAUNCH)))
    facts = {} if total is None else {"parameter bytes": total}
    resources = Resources(
        registers=text.info >> 24 if registers is None and text else registers,
        shared=shared.size if shared else 0,
        scratch=None if stack == _UNKNOWN_STACK else stack,
        constant=constant.size if constant else None,
    )
    code = code_digest(elf.content(text)) if text else None
    # A name comes again for every target, and is long.
    name = sys.intern(name)
    return Kernel(name, resources, requires, code=code, facts=facts, parameters=parameters)


@lru_cache(maxsize=4096)
def _launch(records: tuple[Record, ...]) -> tuple[Parameters | None, int | None, tuple[str, ...]]:
    """The parameters, their bytes in all, and the limits. Most kernels share them with others."""
    sizes, total, requires = {}, None, []
    for attribute, value, record in records:
        if attribute == _PARAMETER_BYTES:
            total = value
        elif attribute in _LIMITS:
            limit, layout = _LIMITS[attribute]
            requires.append(f"{limit} {dimensions(Window(record).unpack(layout, 0, f'a {limit}'))}")
        elif attribute != _EXPLICIT_CLUSTER:
            ordinal, word = Window(record).unpack(_PARAMETER, 0, "a kernel's parameter")
            sizes[ordinal] = word >> 18 if attribute == _SMALL_PARAMETER else word & 0xFFFF
    is_explicit = any(attribute == _EXPLICIT_CLUSTER for attribute, _, _ in records)
    if is_explicit and not any(each.startswith("cluster size") for each in requires):
        requires.append("cluster launch")
    is_whole = sorted(sizes) == list(range(len(sizes))) and bool(sizes or not total)
    parameters = tuple(untyped(size) for _, size in sorted(sizes.items())) if is_whole else None
    return parameters, total, tuple(sorted(requires))


def _identity(elf: ElfFile) -> tuple[str, str | None, dict[str, Value]]:
    if elf.abi_version < 8:
        target = f"sm_{elf.flags & 0xFF}{'a' if elf.flags & 0x800 else ''}"
        return target, f"ptxas {elf.version // 10}.{elf.version % 10}", {}
    number, producer, command = elf.flags >> 8 & 0xFF, None, ""
    section = elf.section(".note.nv.tkinfo")
    if section and (note := next(elf.notes(section), None)):
        offsets = note.data.unpack(_TOOL_NOTE, 0, "the toolkit note")
        tool, version, _, command = (
            note.data.string(24 + at, "the toolkit note") for at in offsets
        )
        producer = f"{tool} {version.rpartition(', V')[2]}"
    suffix = (
        "a" if any(v == 1 for _, v, _ in _records(elf, ".nv.compat", (_ARCH_SPECIFIC,))) else ""
    )
    if found := re.search(rf"sm_{number}([af])\b", command):
        suffix = found[1]
    return (
        f"sm_{number}{suffix}",
        producer,
        {"command": " ".join(command.split())} if command else {},
    )
