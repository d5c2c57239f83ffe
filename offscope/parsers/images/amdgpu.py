"""AMDGPU code objects, versions 3 and later."""

from functools import lru_cache
from typing import Any

import msgpack
import msgspec
from msgspec.structs import replace

from offscope.model import Image, Kernel, Resources
from offscope.names.parameters import Parameters, by_value, pointer
from offscope.names.targets import dimensions, target_name
from offscope.names.text import decode
from offscope.parsers.base import Code
from offscope.parsers.code.amdgpu import Amdgpu
from offscope.parsers.host.elf_file import SHT_NOTE, STT_FUNC, ElfFile
from offscope.parsers.images.device_elf import Count, code_digest, open_elf
from offscope.parsers.window import Malformed, OverLimit, ReadError, Unsupported, Window

_METADATA_NOTE = 32
# From `e_flags` 0x20 on. Only version 3 needs them: later notes spell the target out.
_PROCESSORS = """600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 908 909 90c 1010 1011
1012 1030 1031 1032 1033 602 705 805 1035 1034 90a 940 1100 1013 1150 1103 1036 1101 1102"""


_OPAQUE = {"dynamic_shared_pointer": "local"} | {
    k: k for k in ("image", "sampler", "pipe", "queue")
}


class _Argument(msgspec.Struct, frozen=True, rename=lambda name: f".{name}"):
    size: int = 0
    value_kind: str = ""
    type_name: str = ""  # only OpenCL's kernels have it


class _Kernel(msgspec.Struct, rename=lambda name: f".{name}"):
    name: str
    vgpr_count: Count | None = None
    sgpr_count: Count | None = None
    agpr_count: Count | None = None
    vgpr_spill_count: Count = 0
    sgpr_spill_count: Count = 0
    group_segment_fixed_size: Count | None = None
    private_segment_fixed_size: Count | None = None
    uses_dynamic_stack: bool = False
    wavefront_size: int | None = None
    max_flat_workgroup_size: int | None = None
    kernarg_segment_size: int | None = None
    reqd_workgroup_size: list[int] = []
    cluster_dims: list[int] = []
    args: tuple[_Argument, ...] | None = None


class _Metadata(msgspec.Struct, rename=lambda name: f"amdhsa.{name}"):
    kernels: list[_Kernel] = []
    target: str = ""


def headers(data: Window) -> Image:
    return Image(model="hip", target=target_name("amdgcn", _from_flags(ElfFile(data))))


def read(data: Window) -> Code:
    elf = open_elf(data)
    notes = [
        _decode(note.data)
        for section in elf.sections
        if section.type == SHT_NOTE
        for note in elf.notes(section)
        if (note.owner, note.type) == ("AMDGPU", _METADATA_NOTE)
    ]
    if not notes and not elf.abi_version:
        raise Unsupported("an AMDGPU code object of version 2")
    code = _code(elf)
    # Each partition of a link-time optimised object has a note of its own.
    kernels = [_kernel(kernel, code.get(kernel.name)) for note in notes for kernel in note.kernels]
    stated = next((note.target for note in notes if note.target), "")
    target = target_name("amdgcn", stated[stated.find("gfx") :] if stated else _from_flags(elf))
    comment = elf.section(".comment")
    lines = decode(elf.content(comment).peek(4096)).split("\0") if comment else []
    symbols = elf.symtab
    return Code(
        Image(
            model="hip",
            target=target,
            producer=next((line for line in lines if "clang" in line), None),
            undefined=tuple(
                sorted(
                    {n for n, s in zip(symbols.names, symbols.section, strict=True) if n and not s}
                )
            ),
            kernels=_with_stubs(kernels, elf, target),
            facts={"code object version": elf.abi_version + 2},
        )
    )


def _with_stubs(kernels: list[Kernel], elf: ElfFile, target: str) -> tuple[Kernel, ...]:
    try:
        code = Amdgpu(elf, target)
        return tuple(replace(kernel, stub=code.stub(kernel.name)) for kernel in kernels)
    except ReadError:
        return tuple(kernels)  # A diff says that their code was not compared.


def _decode(note: Window) -> _Metadata:
    try:
        plain = msgpack.unpackb(
            note.copy(),
            unicode_errors="backslashreplace",
            strict_map_key=False,
            # Any key is valid, and Tensile writes integers. Only names are of use here.
            object_pairs_hook=lambda items: {k: v for k, v in items if isinstance(k, str)},
        )
        return msgspec.convert(plain, _Metadata)
    except (ValueError, msgpack.UnpackException, msgspec.ValidationError) as error:
        raise Malformed(f"the kernel metadata is not valid ({error})") from None


def _from_flags(elf: ElfFile) -> str:
    names, index = _PROCESSORS.split(), (elf.flags & 0xFF) - 0x20
    name = f"gfx{names[index]}" if 0 <= index < len(names) else f"gfx-{elf.flags & 0xFF:#x}"
    if elf.abi_version < 2:
        return f"{name}:xnack+" if elf.flags & 0x100 else name
    sign = {2: "-", 3: "+"}
    features = (("sramecc", elf.flags >> 10 & 3), ("xnack", elf.flags >> 8 & 3))
    return name + "".join(
        f":{feature}{sign[value]}" for feature, value in features if value in sign
    )


def _code(elf: ElfFile) -> dict[str, str]:
    digests, room = {}, 2 * elf.data.size
    for name, info, _, index, value, size in zip(*elf.symtab, strict=True):
        if info & 15 == STT_FUNC and info >> 4 and 0 < index < len(elf.sections):
            if (room := room - size) < 0:
                raise OverLimit("its functions overlap")
            section = elf.sections[index]
            digests[name] = code_digest(
                elf.content(section).window(value - section.address, size, name)
            )
    return digests


def _kernel(kernel: _Kernel, code: str | None) -> Kernel:
    resources = Resources(
        registers=kernel.vgpr_count,
        scalar_registers=kernel.sgpr_count,
        accumulator_registers=kernel.agpr_count,
        shared=kernel.group_segment_fixed_size,
        scratch=kernel.private_segment_fixed_size,
        spills=kernel.vgpr_spill_count + kernel.sgpr_spill_count,
        simd=kernel.wavefront_size,
    )
    requires = []
    if kernel.reqd_workgroup_size:
        requires.append(f"work-group size {dimensions(kernel.reqd_workgroup_size)}")
    elif kernel.max_flat_workgroup_size not in (None, 1024):
        requires.append(f"launch bound {kernel.max_flat_workgroup_size}")
    if any(kernel.cluster_dims):
        requires.append(f"cluster size {dimensions(kernel.cluster_dims)}")
    facts: dict[str, Any] = {"parameter bytes": kernel.kernarg_segment_size or 0}
    if kernel.uses_dynamic_stack:
        facts["dynamic stack"] = True
    # A kernel that was written in assembly may take parameters without listing them.
    is_listed = kernel.args or not kernel.kernarg_segment_size
    return Kernel(
        kernel.name,
        resources,
        tuple(requires),
        code=code,
        facts=facts,
        parameters=_parameters(kernel.args or ()) if is_listed else None,
    )


@lru_cache(maxsize=4096)
def _parameters(arguments: tuple[_Argument, ...]) -> Parameters:
    """The runtime fills in the hidden ones, so they are no part of a launch."""
    return tuple(_parameter(each) for each in arguments if not each.value_kind.startswith("hidden"))


def _parameter(argument: _Argument) -> str:
    if argument.value_kind == "global_buffer":
        return pointer(argument.size)
    return _OPAQUE.get(argument.value_kind) or by_value(argument.type_name, argument.size)
