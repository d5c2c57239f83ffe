"""Kernel sources, shaders and Metal libraries inside a host file. They are named and hashed, not read."""

import re
from collections.abc import Iterator

from offscope.model import File
from offscope.parsers.window import Window

# Each language takes a pass over the data, so a large file is searched only for those whose API it
# uses. The clues are the starts of the libraries that it needs, or of the names that it imports.
_LANGUAGES = {
    "GLSL": (rb"#version [1-4]\d0\b", ("libvulkan", "vulkan", "vkCreate", "libGL", "glShader")),
    "Metal source": (rb"#include <metal_stdlib>", ("MTL", "OBJC_CLASS_$_MTL")),
    "OpenCL C": (
        rb"kernel void \w+ ?\([^;{}\0]{0,200}global\b",
        ("libOpenCL", "OpenCL", "clCreate"),
    ),
    "CUDA or HIP source": (rb"__global__ void \w+", ("libnvrtc", "nvrtc", "libhiprtc", "hiprtc")),
    "PTX text": (rb"\.target sm_\d+", ("libcuda.", "nvcuda", "cuModuleLoad")),
}
_METAL_LIBRARY = re.compile(rb"MTLB[\x01\x02][\0\x80].{10}.{8}", re.DOTALL)
_LONGEST_SIGN, _LONGEST_TEXT = 4096, 65536  # bytes
_TEXT = re.compile(rb"[\t\n\r -~]{40,}")  # A compiler holds shorter pieces, to put together.
_LARGE = 32 << 20


def hashes(file: File, pieces: list[Window]) -> dict[str, str]:
    """By language."""
    small = sum(data.size for data in pieces) < _LARGE
    used = () if small else (*file.needed, *(item.name or "" for item in file.imports))
    found = {
        language: {text for data in pieces for text in _texts(data, pattern)}
        for language, (pattern, clues) in _LANGUAGES.items()
        if small or any(name.startswith(clues) for name in used)
    }
    if file.format == "mach-o":
        found["Metal library"] = {digest for data in pieces for digest in _metal_libraries(data)}
    return {
        language: Window(bytes.fromhex("".join(sorted(texts)))).sha256()
        for language, texts in sorted(found.items())
        if texts
    }


def _texts(data: Window, pattern: bytes) -> Iterator[str]:
    end = 0
    for at in data.matches(re.compile(pattern), _LONGEST_SIGN):
        if at >= end and (text := _TEXT.match(data.peek(_LONGEST_TEXT, at))):
            end = at + text.end()
            yield Window(text[0]).sha256()


def _metal_libraries(data: Window) -> Iterator[str]:
    end = 0
    for at in data.matches(_METAL_LIBRARY, _LONGEST_SIGN):
        size = int.from_bytes(data.peek(8, at + 16), "little")
        if at >= end and size <= data.size - at:
            yield data.window(at, size, "a Metal library").sha256()
            end = at + size
