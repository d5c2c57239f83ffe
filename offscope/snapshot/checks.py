"""What a parser would never have written, in a snapshot whose JSON has the right types."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from offscope.model import File, Gap

_LOADED_FORMATS = ("elf", "pe", "mach-o")
_LARGEST = 1 << 128  # far above any size or sum of sizes, and far below what a float cannot hold
_ODD_NUMBER = re.compile(r'"\s*:\s*(?:-\d|\d{39})')


def impossible_numbers(document: Struct, text: str) -> Iterator[str]:
    """Their places, as msgspec's own errors give them. The text says if it is worth looking."""
    if _ODD_NUMBER.search(text):
        yield from _impossible_in(document, "$")


def _impossible_in(value: object, place: str) -> Iterator[str]:
    if isinstance(value, Struct):
        for field in value.__struct_fields__:
            yield from _impossible_in(getattr(value, field), f"{place}.{field}")
    elif isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from _impossible_in(item, f"{place}[{index}]")
    elif isinstance(value, dict) and place.endswith(".resources"):
        for key, item in value.items():
            yield from _impossible_in(item, f"{place}.{key}")
    elif isinstance(value, int):
        least = 0 if place.endswith(("size", ".registers")) else -_LARGEST
        if not least <= value < _LARGEST:
            yield place


def files_without_a_path(files: Sequence[File]) -> Iterator[str]:
    """Everywhere else an empty path stands for a file that one side lacks."""
    return (f"$.files[{index}].path" for index, file in enumerate(files) if not file.path)


def with_known_format(file: File) -> File:
    """No loader can be followed for a module of another format, so nothing is claimed of it."""
    if not file.is_module or file.format in _LOADED_FORMATS:
        return file
    why = (
        f'the snapshot gives its format as "{file.format[:40]}", which this offscope does not know '
        "for a library or program. Upgrade, or take a new snapshot"
    )
    gap = Gap("file", "unsupported", why)
    return File(path=file.path, format="unknown", links=file.links, gaps=(gap,))
