"""The ordered table of formats. A module is imported when a file first needs it.

Each role has one signature:

    host       read(Window, Context) -> Host
    archive    read(Window, Context) -> Iterator[Member | Gap]
    container  read(Window, Context) -> Iterator[Entry | Gap]
    image      read(Window) -> Code
               headers(Window) -> Image                   if `has_headers`
    text       read(Window, Context) -> File | None       None: not of this format after all
    package    read(Window, Budget, Wanted) -> Iterator[Packed]
    scanner    scan(Host, Context) -> Iterator[Entry | Gap]
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import Any, Literal, NamedTuple

from offscope.model import AS_DATA, Image
from offscope.names.text import file_text
from offscope.parsers.base import Host
from offscope.parsers.window import Window

Role = Literal["host", "archive", "container", "image", "text", "package"]


class Format(NamedTuple):
    name: str
    role: Role
    module: str
    start: bytes | str  # a pattern for its first bytes, or for the start of its text
    suffix: str = ".bin"  # for an extracted image
    has_headers: bool = False  # an image's target can be told without reading its kernels

    @property
    def headers(self) -> Callable[[Window], Image]:
        return _function(self.module, "headers")

    @property
    def read(self) -> Callable[..., Any]:
        return _function(self.module, "read")


class Scanner(NamedTuple):
    name: str
    module: str
    # The evidence that makes a scan worth its cost: the start of a section's name, of a needed
    # library's, or an imported name.
    sections: tuple[str, ...]
    libraries: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()

    @property
    def scan(self) -> Callable[..., Any]:
        return _function(self.module, "scan")


def _elf(kind: bytes, machine: bytes) -> bytes:
    return rb"\x7fELF.\x01.{10}" + kind + machine


_COFF_MACHINE = rb"(?:\x4c\x01|\x64\x86|\x64\xaa|\xc4\x01|\x41\xa6|\x4e\xa6)"
_UNIVERSAL = rb"\xca\xfe\xba[\xbe\xbf]\0\0\0[\x01-\x08]"  # a Java class has a higher number there
_TEXT = r"[^\0]"
_LLVM_IR = r'(?:\s|;(?! ModuleID = )[^\n]*+)*+(?:; ModuleID = |source_filename = "|target \w+ = ")'

FORMATS = (
    Format("spirv", "image", "images.spirv", rb"\x03\x02\x23\x07|\x07\x23\x02\x03", ".spv"),
    Format("cubin", "image", "images.cubin", _elf(b"..", rb"\xbe\0"), ".cubin", True),
    Format("amdgpu", "image", "images.amdgpu", _elf(b"..", rb"\xe0\0"), ".hsaco", True),
    Format("zebin", "image", "images.zebin", _elf(rb"(?:[\x11-\x13]\xff|..\xcd\0)", b""), ".zebin", True),
    Format("intel-opencl", "image", "images.intel_opencl", _elf(rb"[\x01-\x05]\xff", b""), ".elf"),
    Format("elf", "host", "host.elf", rb"\x7fELF", ".elf"),
    Format("pe", "host", "host.pe", rb"MZ(?=.{0,62}\0|.{0,61}\Z)", ".dll"),
    Format("intel-archive", "image", "images.intel_archive", rb"!<arch>\n(?:pad_\d|(?:32|64)\.\w)", ".ar", True),
    Format("deb", "package", "packages.deb", rb"!<arch>\ndebian-binary"),
    Format("rpm", "package", "packages.rpm", rb"\xed\xab\xee\xdb[\x03\x04]"),
    Format("ar", "archive", "host.ar", rb"!<(?:arch|thin)>\n", ".a"),
    Format("offload-binary", "container", "containers.offload_binary", rb"\x10\xff\x10\xad"),
    Format("syclbin", "container", "containers.syclbin", rb"IBYS"),
    Format("offload-bundle", "container", "containers.bundle", rb"__CLANG_OFFLOAD_BUNDLE__|CCOB"),
    Format("cuda-fatbin", "container", "containers.fatbin", rb"\x50\xed\x55\xba"),
    Format("kpack", "container", "containers.kpack", rb"KPAK.\0\0\0"),
    Format("bitcode", "image", "images.bitcode", rb"BC\xc0\xde|\xde\xc0\x17\x0b", ".bc"),
    Format("poclbin", "image", "images.poclbin", rb"poclbin\0", ".poclbin"),
    Format("coff-import", "host", "host.coff_import", rb"\0\0\xff\xff\0\0" + _COFF_MACHINE),
    Format("coff", "host", "host.coff", _COFF_MACHINE + rb".{14}\0\0|\0\0\xff\xff[\x01\x02]\0" + _COFF_MACHINE, ".obj"),
    Format("universal-archive", "archive", "host.mach_o_universal", _UNIVERSAL + rb".{20,300}?!<arch>\n"),
    Format("mach-o", "host", "host.mach_o", rb"[\xce\xcf]\xfa\xed\xfe|\xfe\xed\xfa[\xce\xcf]|" + _UNIVERSAL),
    Format("zip", "package", "packages.zip", rb"PK(?:\x03\x04|\x05\x06)"),
    Format("tar", "package", "packages.tar", rb".{257}ustar"),
    Format("text-bundle", "container", "containers.text_bundle", rb"\s*(?:;|#|//) __CLANG_OFFLOAD_BUNDLE____START__"),
    Format("post-link-table", "container", "containers.post_link_files", r"\[(?:Code|Properties|Symbols)[|\]]"),
    Format("post-link-properties", "container", "containers.post_link_files", r"\[SYCL/"),
    Format("ptx", "image", "images.ptx", r"(?:\s|//[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)*+\.version\s+\d", ".ptx"),
    Format("llvm-ir", "image", "images.llvm_ir", _LLVM_IR, ".ll"),
    Format("stand-in", "text", "text.stand_ins", _TEXT),
    Format("post-link-symbols", "text", "text.post_link_symbols", _TEXT),
    Format("export-list", "text", "text.export_list", _TEXT),
    Format("compiler-list", "text", "text.compiler_list", _TEXT),
    Format("log", "text", "text.log", _TEXT),
)  # fmt: skip

SCANNERS = (
    Scanner(
        "sycl-descriptor",
        "containers.sycl_descriptor",
        sections=("__CLANG_", ".tgtimg", ".llvm.of", "spir", "nvptx64", "amdgcn", "native_cpu"),
        libraries=("libsycl", "sycl", "libLLVMSYCL", "LLVMSYCL"),
        imports=("__sycl_register_lib",),
    ),
    Scanner(
        "offload-binary",
        "containers.offload_binary",
        (".llvm.of", ".sycl_fa"),
        imports=("__tgt_register_lib",),
    ),
    Scanner(
        "offload-bundle",
        "containers.bundle",
        sections=(".hip_fat", ".hipFatB", "__CLANG_OFFLOAD_BUNDLE__", ".rocm_kpack", ".kpackrf"),
        imports=("__hipRegisterFatBinary",),
    ),
    Scanner(
        "cuda-fatbin",
        "containers.fatbin",
        sections=(".nv_fatb", "__nv_rel", ".nvFatBi"),
        libraries=("libcuda", "nvcuda", "cudart"),
        imports=("__cudaRegisterFatBinary",),
    ),
)

NAMES = tuple(sorted({row.name for row in FORMATS} | {row.name for row in SCANNERS} | {AS_DATA}))
_BINARY = [row for row in FORMATS if isinstance(row.start, bytes)]
# It has one group for each of those rows, so a row's own pattern must capture nothing.
_BINARY_START = re.compile(
    b"|".join(b"(%b)" % row.start for row in FORMATS if isinstance(row.start, bytes)), re.DOTALL
)
_HEAD = 4096
_COMMENTED_HEAD = 4 << 20  # A licence of any length may stand before the first line of code.


@cache
def _function(module: str, name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = getattr(import_module(f"offscope.parsers.{module}"), name)
    return function


def binary_format(data: Window) -> Format | None:
    found = _BINARY_START.match(data.peek(_HEAD))
    return _BINARY[found.lastindex - 1] if found and found.lastindex else None


def candidates(data: Window) -> Iterator[Format]:
    """The formats that `data` starts like, best first."""
    if found := binary_format(data):
        yield found
    text = file_text(data.peek(_HEAD), "replace")
    if text.lstrip()[:1] in ("/", ";", ""):
        text = file_text(data.peek(_COMMENTED_HEAD), "replace")
    for row, start in _text_starts():
        if start.match(text):
            yield row


@cache
def _text_starts() -> list[tuple[Format, re.Pattern[str]]]:
    return [(row, re.compile(row.start)) for row in FORMATS if isinstance(row.start, str)]


def scanners_for(host: Host) -> Iterator[Scanner]:
    sections = {section.name for section in host.sections}
    imports = {item.name for item in host.file.imports}
    for row in SCANNERS:
        if (
            any(name.startswith(row.sections) for name in sections)
            or any(name.startswith(row.libraries) for name in host.file.needed)
            or imports.intersection(row.imports)
        ):
            yield row


def suffix_of(image_format: str) -> str:
    return next((row.suffix for row in FORMATS if row.name == image_format), ".bin")
