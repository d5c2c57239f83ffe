"""CUDA cubins. The figures are those that `cuobjdump -res-usage` prints."""

import re
import sys
from collections.abc import Iterator
from struct import Struct

from msgspec.structs import replace

from offscope.model import Image, Kernel, Resources, Value
from offscope.names.targets import dimensions
from offscope.parsers.base import Code
from offscope.parsers.code.sass import Sass
from offscope.parsers.host.elf_file import STT_FUNC, ElfFile
from offscope.parsers.images.device_elf import code_digest, open_elf
from offscope.parsers.window import ReadError, Truncated, Window

_RECORD, _FIGURE, _BOUND = Struct("<BBH"), Struct("<II"), Struct("<III")
_TOOL_NOTE = Struct("<8xIIII")
_WITH_DATA = 4
_LAUNCH_BOUND, _STACK, _PARAMETER_BYTES, _REGISTERS, _ARCH_SPECIFIC = 0x05, 0x12, 0x19, 0x2F, 9
_ENTRY, _UNKNOWN_STACK = 0x10, 0xFFFFFFFF


def _records(elf: ElfFile, name: str, wanted: tuple[int, ...]) -> Iterator[tuple[int, int, Window]]:
    """(attribute, value, data)."""
    if not (section := elf.section(name)):
        return
    data, at = elf.content(section), 0
    raw, last = data.copy(), data.size - _RECORD.size
    while at <= last:
        form, attribute, value = _RECORD.unpack_from(raw, at)
        size = value if form == _WITH_DATA else 0
        if attribute in wanted:
            yield attribute, value, data.window(at + _RECORD.size, size, name)
        at += _RECORD.size + size
    if at < data.size:
        raise Truncated(f"{name} ends inside a record")


def headers(data: Window) -> Image:
    return Image(model="cuda", target=_identity(open_elf(data))[0])


def read(data: Window) -> Code:
    elf = open_elf(data)
    symbols = elf.symtab
    figures = {}
    for attribute, _, record in _records(elf, ".nv.info", (_STACK, _REGISTERS)):
        symbol, figure = record.unpack(_FIGURE, 0, "a kernel's figure")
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
    requires, facts = [], {}
    for attribute, value, record in _records(
        elf, f".nv.info.{name}", (_LAUNCH_BOUND, _PARAMETER_BYTES)
    ):
        if attribute == _LAUNCH_BOUND:
            requires.append(
                f"launch bound {dimensions(record.unpack(_BOUND, 0, 'a launch bound'))}"
            )
        else:
            facts["parameter bytes"] = value
    resources = Resources(
        registers=text.info >> 24 if registers is None and text else registers,
        shared=shared.size if shared else 0,
        scratch=None if stack == _UNKNOWN_STACK else stack,
        constant=constant.size if constant else None,
    )
    code = code_digest(elf.content(text)) if text else None
    # A name comes again for every target, and is long.
    return Kernel(sys.intern(name), resources, tuple(requires), code=code, facts=facts)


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
