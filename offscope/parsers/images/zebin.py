"""Intel GPU binaries in the zebin format."""

import re
from functools import lru_cache
from typing import Any

import msgspec
import yaml

from offscope.model import Image, Kernel, Resources, Value
from offscope.names.parameters import UNKNOWN, Parameters, by_value, pointer
from offscope.names.targets import dimensions
from offscope.names.text import decode
from offscope.parsers.base import Code, Member
from offscope.parsers.host.elf_file import ElfFile
from offscope.parsers.images.device_elf import Count, code_digest, open_elf
from offscope.parsers.window import Malformed, Window

_FAMILY, _FORMAT_VERSION, _CONFIGURATION = 1, 4, 6
# Old binaries give only a family. These have one configuration, under its name in an archive.
_FAMILIES = {29: "64.12.0.0", 1210: "64.12.10.0"}
_NOT_A_KERNEL = "Intel_Symbol_Table_Void_Program"
# Nine tenths of the text. What is needed of it is found far faster without a YAML parser.
_ARGUMENTS = re.compile(
    rb"^    (?:\w*payload_arguments|binding_table_indices|args_info):\n(?:      .*\n)*+", re.M
)
_ARGUMENTS_INFO = re.compile(rb"^  - name: +(\S+)\n    args_info:\n((?:      .*\n)*+)", re.M)
_FIELD = re.compile(r"(\w+): +'?(.*?)'?$", re.M)
_DEEPEST = 16


class _Environment(msgspec.Struct):
    simd_size: int | None = None
    grf_count: Count | None = None
    slm_size: Count = 0
    barrier_count: int = 0
    required_work_group_size: list[int] = []


class _Buffer(msgspec.Struct):
    usage: str = ""
    size: int = 0


class _Kernel(msgspec.Struct):
    name: str
    execution_env: _Environment = msgspec.field(default_factory=_Environment)
    per_thread_memory_buffers: list[_Buffer] = []


class _Info(msgspec.Struct):
    kernels: list[_Kernel] = []


def headers(data: Window) -> Image:
    elf = open_elf(data)
    if not elf.section(".ze_info"):
        return Image()  # It wraps SPIR-V, and only that can tell.
    return Image(model="opencl", target="spir64_gen", devices=_device(elf)[0])


def read(data: Window) -> Code:
    elf = open_elf(data)
    if info := elf.section(".ze_info"):
        whole = elf.content(info).copy().rstrip(b"\0")
    else:
        # Intel's OpenMP wraps SPIR-V in an ELF file of the same machine.
        parts = [Member(s.name, elf.content(s)) for s in elf.sections if "offload_spirv" in s.name]
        if not parts:
            raise Malformed("the image has no .ze_info section")
        return Code(Image(), parts)
    try:
        kernels = msgspec.convert(
            _load_yaml(_ARGUMENTS.sub(b"", whole)), _Info, strict=False
        ).kernels
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise Malformed(f".ze_info is not valid ({' '.join(str(error).split())})") from None
    options, spirv = elf.section(".misc.buildOptions"), elf.section(".spv")
    devices, facts = _device(elf)
    listed = {decode(name).strip("'\""): own for name, own in _ARGUMENTS_INFO.findall(whole)}
    image = Image(
        model="opencl",
        target="spir64_gen",
        devices=devices,
        compile_options=decode(elf.content(options).copy().rstrip(b"\0")).strip()
        if options
        else "",
        kernels=tuple(
            _kernel(elf, kernel, listed.get(kernel.name))
            for kernel in kernels
            if kernel.name != _NOT_A_KERNEL
        ),
        facts=facts,
    )
    return Code(image, [Member(".spv", elf.content(spirv))] if spirv else ())


def _load_yaml(text: bytes) -> Any:
    """From events, since PyYAML's own readers recurse without a limit. All scalars stay strings."""
    stack: list[list[Any]] = [[]]
    for event in yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.ScalarEvent):
            stack[-1].append(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append([])
            if len(stack) > _DEEPEST:
                raise Malformed(".ze_info is nested too deeply")
        elif isinstance(event, yaml.CollectionEndEvent):
            items: Any = stack.pop()
            if isinstance(event, yaml.MappingEndEvent):
                items = dict(zip(map(str, items[::2]), items[1::2], strict=False))
            stack[-1].append(items)
    return stack[0][0] if stack[0] else {}


def _device(elf: ElfFile) -> tuple[tuple[str, ...], dict[str, Value]]:
    section = elf.section(".note.intelgt.compat")
    notes = {note.type: note.data.peek(32) for note in elf.notes(section)} if section else {}
    facts: dict[str, Value] = {}
    if _FORMAT_VERSION in notes:
        facts["zebin version"] = decode(notes[_FORMAT_VERSION].rstrip(b"\0"))
    if word := int.from_bytes(notes.get(_CONFIGURATION, b"")[:4], "little"):
        return (f"64.{word >> 22}.{word >> 14 & 0xFF}.{word & 0x3F}",), facts
    if family := int.from_bytes(notes.get(_FAMILY, b"")[:4], "little"):
        return (_FAMILIES.get(family, f"family {family}"),), facts
    return (), facts


def _kernel(elf: ElfFile, kernel: _Kernel, arguments: bytes | None) -> Kernel:
    environment, buffers = kernel.execution_env, kernel.per_thread_memory_buffers
    resources = Resources(
        registers=environment.grf_count,
        shared=environment.slm_size,
        scratch=sum(buffer.size for buffer in buffers),
        spills=sum(buffer.size for buffer in buffers if buffer.usage == "spill_fill_space"),
        simd=environment.simd_size,
    )
    size, text = environment.required_work_group_size, elf.section(f".text.{kernel.name}")
    return Kernel(
        kernel.name,
        resources,
        (f"work-group size {dimensions(size)}",) if any(size) else (),
        code=code_digest(elf.content(text)) if text else None,
        facts={"barriers": environment.barrier_count} if environment.barrier_count else {},
        parameters=_parameters(arguments) if arguments else None,
    )


@lru_cache(maxsize=1024)
def _parameters(arguments: bytes) -> Parameters:
    """From `args_info`. `payload_arguments` leaves out what the optimiser found no use for."""
    items = decode(arguments).split("      - ")[1:]
    return tuple(_parameter(dict(_FIELD.findall(item))) for item in items)


def _parameter(fields: dict[str, str]) -> str:
    type_name, _, size = fields.get("type_name", "").rpartition(";")
    if fields.get("address_qualifier") == "__local":
        return "local"
    if "pipe" in fields.get("type_qualifiers", ""):
        return "pipe"
    if opaque := re.fullmatch(r"(image)\d\w+_t|(sampler|queue)_t", type_name):
        return opaque[1] or opaque[2]
    if not re.fullmatch(r"[1-9][0-9]{0,8}", size):
        return UNKNOWN
    is_pointer = fields.get("address_qualifier") in ("__global", "__constant")
    return pointer(int(size)) if is_pointer else by_value(type_name, int(size))
