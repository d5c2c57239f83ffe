"""What a wheel, a conda package or a Debian package says of itself."""

import posixpath
import re
from collections import Counter
from email.parser import HeaderParser

import msgspec
from msgspec.structs import replace

from offscope.model import Package
from offscope.names.text import file_text
from offscope.parsers.window import Window

_WHEEL_NAME = re.compile(r"[^-]+-[^-]+(?:-\d[^-]*)?-([a-z]{2}\d[\w.]*)-([\w.]+)-([\w.]+)\.whl")
_NAME = re.compile(r"\s*([\w.+-]+)")
_LARGEST = 1 << 20


class _CondaIndex(msgspec.Struct):
    depends: list[str] = []


def packages_of(texts: dict[str, Window], input_name: str) -> tuple[Package, ...]:
    """From the metadata files, by path. Damaged metadata promises nothing."""
    found = []
    for path, data in texts.items():
        folder, name = posixpath.split(path)
        root = posixpath.dirname(folder) and posixpath.dirname(folder) + "/"
        text = file_text(data.peek(_LARGEST))
        if name == "WHEEL":
            metadata = texts.get(f"{folder}/METADATA", Window(b""))
            file_name = posixpath.basename(root.rstrip("/")) or input_name
            found.append(_wheel(root, file_name, text, file_text(metadata.peek(_LARGEST))))
        elif name == "index.json":
            found += _conda(root, text)
        elif name == "control":
            found.append(_debian(root, text))
    # In an installed environment many wheels share a root, and a file's tags cannot be told.
    roots = Counter(package.root for package in found)
    alone = {p.root: p if roots[p.root] == 1 else replace(p, tags=(), requires=()) for p in found}
    return tuple(package for _, package in sorted(alone.items()))


def _names(requirements: list[str]) -> tuple[str, ...]:
    return tuple(sorted({found[1] for found in map(_NAME.match, requirements) if found}))


def _wheel(root: str, file_name: str, wheel: str, metadata: str) -> Package:
    """An installer goes by the file's name, which is sometimes changed without the tags inside."""
    stated = HeaderParser().parsestr(wheel).get_all("Tag", [])
    if found := _WHEEL_NAME.fullmatch(file_name):
        stated = ["-".join(found.groups())]
    triples = [
        [part.split(".") for part in tag.strip().split("-")]
        for tag in stated
        if tag.count("-") == 2
    ]
    tags = {
        f"{a}-{b}-{c}"
        for pythons, abis, platforms in triples
        for a in pythons
        for b in abis
        for c in platforms
    }
    requires = HeaderParser().parsestr(metadata).get_all("Requires-Dist", [])
    return Package(root, "wheel", tuple(sorted(tags)), _names(requires))


def _conda(root: str, index: str) -> list[Package]:
    try:
        depends = msgspec.json.decode(index, type=_CondaIndex).depends
    except (msgspec.DecodeError, RecursionError):
        return []
    glibc = re.search(r"__glibc >=([\d.]+)", " ".join(depends))
    return [Package(root, "conda", (), _names(depends), glibc and glibc[1])]


def _debian(root: str, control: str) -> Package:
    fields = HeaderParser().parsestr(control)
    depends = ",".join(fields.get(name, "") for name in ("Pre-Depends", "Depends"))
    glibc = re.search(r"libc6 \(>= ([\d.]+)", depends)
    return Package(root, "deb", (), _names(re.split(r"[,|]", depends)), glibc and glibc[1])
