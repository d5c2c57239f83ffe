"""Names without the parts that change although the code did not."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

_SYMBOL_VERSION = re.compile(r"(?<=.)@[A-Za-z_][\w.+-]*$")
_UID = re.compile(r"^(?:uid[0-9a-f]{16})?___(?=_Z)|^uid[0-9a-f]{16}___")
_VOLATILE = re.compile(
    # The device number and inode of the source file.
    r"(?<=__omp_offloading_)[0-9a-f]+_[0-9a-f]+(?=_)"
    # Hashes of the source's path or the build directory.
    r"|(?<=__hip_cuid_)[0-9a-f]+"
    r"|(?<=__hip_fatbin_)[0-9a-f]{8,}|(?<=__hip_gpubin_handle_)[0-9a-f]{8,}"
    r"|(?<=_GLOBAL__N__)[0-9a-f]{8}(?=_)|(?<=_INTERNAL_)[0-9a-f]{8}(?=_)"
    r"|(?<=\.static\.)[0-9a-f]{8,}|(?<=\.intern\.)[0-9a-f]{8,}"
    r"|(?<=__static__)[0-9a-f]{8,}|(?<=__intern__)[0-9a-f]{8,}"
)
_MARKS = re.compile(
    r"__omp_off|__hip_|_GLOBAL__N__|_INTERNAL_|\.static\.|\.intern\.|__static__|__intern__"
)
# nvcc ends a file's anonymous namespace with a second hash and, in some releases, a process id.
_NVCC_SCOPE = re.compile(r"(\d+)((?:_GLOBAL__N_|_INTERNAL)_[0-9a-f]{8}_(\d+)_)")


def without_symbol_version(name: str) -> str:
    """`f` for `f@V1`. In an MSVC name, and in `f@8`, the `@` is part of the name."""
    return name if name.startswith("?") else _SYMBOL_VERSION.sub("", name)


def without_uid(name: str) -> str:
    """DPC++ puts a random prefix on constants and globals that have internal linkage."""
    return _UID.sub("", name)


@lru_cache(maxsize=1 << 18)  # A kernel's name comes again for every target.
def stable(name: str) -> str:
    """The key under which `name` is matched between builds."""
    if name.startswith(("uid", "___")):
        name = without_uid(name)
    if not ("__" in name or "." in name or "_INT" in name) or not _MARKS.search(name):
        return name
    for start, end, source in reversed(list(_nvcc_scopes(name))):
        scope = f"_GLOBAL__N_{source}"
        name = f"{name[:start]}{len(scope)}{scope}{name[end:]}"
    return _VOLATILE.sub("", name) if _MARKS.search(name) else name


def _nvcc_scopes(name: str) -> Iterator[tuple[int, int, str]]:
    """Where each starts and ends, and the name of its source file."""
    for found in _NVCC_SCOPE.finditer(name):
        # The digits before it may begin with the end of another name.
        for skipped in range(len(found[1])):
            end = found.start(2) + int(found[1][skipped:][-6:])
            source = name[found.end() : found.end() + int(found[3][-6:])]
            if found.end() + len(source) <= end <= min(len(name), found.end() + len(source) + 32):
                yield found.start() + skipped, end, source
                break


def changing_parts(name: str) -> list[str]:
    """The pieces of a name that hold what `stable` drops."""
    if stable(name) == name:
        return []
    return [name[start:end] for start, end, _ in _nvcc_scopes(name)] or [name]


def stable_keys(items: Mapping[str, T]) -> dict[str, T]:
    """Two source files can yield the same name; the later one, by value, becomes `name #2`."""
    found: dict[str, T] = {}
    repeats: Counter[str] = Counter()
    for name, _, value in sorted(
        ((stable(k), repr(v), v) for k, v in items.items()), key=lambda r: r[:2]
    ):
        repeats[name] += 1
        found[name if repeats[name] == 1 else f"{name} #{repeats[name]}"] = value
    return found
