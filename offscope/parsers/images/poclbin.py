"""PoCL program binaries, versions 9 and later. The paths in them are only labels."""

from struct import Struct
from typing import Any

from offscope.model import Image, Kernel, Resources
from offscope.names.targets import dimensions
from offscope.names.text import decode
from offscope.parsers.base import Code, Member
from offscope.parsers.window import Unsupported, Window

_HEADER = Struct("<8xQIIQI41x")
_U32, _U64 = Struct("<I"), Struct("<Q")
_RECORD, _COUNTS, _FLAGS = Struct("<QQI"), Struct("<II3Q"), Struct("<4xI")
_LIMITS, _ARGUMENT = Struct("<8xIII"), Struct("<8xQ8x")
_FLUSH_DENORMALS, _HAS_VARIABLES = 1, 2
_HAS_LIMITS, _HAS_SUBGROUPS, _HAS_SUBGROUP_SIZE = 2, 4, 8


class _Cursor:
    """Nothing in the file is aligned or indexed."""

    def __init__(self, data: Window) -> None:
        self.data = data
        self.at = 0

    def unpack(self, layout: Struct) -> tuple[Any, ...]:
        return self.take(layout.size).unpack(layout, 0, "a field")

    def take(self, size: int) -> Window:
        self.at += size
        return self.data.window(self.at - size, size, "a record")

    def sized(self) -> Window:
        return self.take(self.unpack(_U32)[0])

    def text(self) -> str:
        return decode(self.sized().copy())


def read(data: Window) -> Code:
    cursor = _Cursor(data)
    device, version, count, flags, roots = cursor.unpack(_HEADER)
    if version < 9:
        raise Unsupported(f"a PoCL binary of version {version}, from before PoCL 3")
    cursor.take(8 if flags & _HAS_VARIABLES else 0)
    parts = []
    for _ in range(roots):
        files = _Cursor(cursor.take(cursor.unpack(_U64)[0]))
        while files.at < files.data.size:
            name, content = files.text(), files.sized()
            if name.endswith("program.bc"):
                parts.append(Member(name, content))
    kernels = []
    for _ in range(count):
        (size,) = data.unpack(_U64, cursor.at, "a kernel's record")
        kernels.append(_kernel(cursor.take(size)))
    image = Image(
        model="opencl",
        target="" if parts else "pocl",
        fp_mode=("flush denormals",) if flags & _FLUSH_DENORMALS else (),
        kernels=tuple(kernels),
        facts={"poclbin version": version, "device hash": f"0x{device:016X}"},
    )
    return Code(image, parts)


def _kernel(record: Window) -> Kernel:
    cursor = _Cursor(record)
    _, files_size, arguments_size = cursor.unpack(_RECORD)
    name = cursor.text()
    count, local_count, *group = cursor.unpack(_COUNTS)
    shared = sum(size for (size,) in _U64.iter_unpack(cursor.take(8 * local_count).copy()))
    cursor.sized()
    (flags,) = cursor.unpack(_FLAGS)
    cursor.take(8 if flags & _HAS_SUBGROUPS else 0)
    local, private, spills = cursor.unpack(_LIMITS) if flags & _HAS_LIMITS else (0, None, None)
    requires = [f"sub-group size {cursor.unpack(_U32)[0]}"] if flags & _HAS_SUBGROUP_SIZE else []
    requires += [f"work-group size {dimensions(group)}"] if any(group) else []
    # Counting back from the end survives fields that a later version adds.
    cursor = _Cursor(
        record.window(record.size - files_size - arguments_size, arguments_size, "arguments")
    )
    arguments = []
    for _ in range(count):
        (qualifiers,) = cursor.unpack(_ARGUMENT)
        label, kind = cursor.text(), cursor.text()
        arguments.append(f"{'const ' if qualifiers & 1 else ''}{kind} {label}")
    resources = Resources(shared=max(shared, local), scratch=private, spills=spills)
    return Kernel(name, resources, tuple(requires), facts={"arguments": ", ".join(arguments)})
