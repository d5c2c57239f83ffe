"""What a wheel, a conda package or a Debian package says of itself."""

import posixpath
import re
from collections import Counter
from email.parser import HeaderParser
from itertools import islice, product

import msgspec
from packaging import requirements as pep508
from packaging.utils import canonicalize_name

from offscope.model import Package, Requirement
from offscope.names.text import file_text
from offscope.parsers.window import Window

_WHEEL_NAME = re.compile(r"[^-]+-[^-]+(?:-\d[^-]*)?-([a-z]{2}\d[\w.]*)-([\w.]+)-([\w.]+)\.whl")
_NAME = re.compile(r"\s*([\w.+-]+)(.*)", re.DOTALL)
_EXTRA = re.compile(r"""\bextra *== *["']([^"']+)["']|["']([^"']+)["'] *== *extra\b""")
_LARGEST = 1 << 20
_LONGEST_TAG = 1000
_MOST_TAGS = 1000  # A short line of dotted tags can stand for billions.


class _CondaIndex(msgspec.Struct):
    name: str = ""
    version: str = ""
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
            found.append(wheel_package(root, file_name, text, file_text(metadata.peek(_LARGEST))))
        elif name == "index.json":
            found += conda_packages(root, text)
        elif name == "control":
            found.append(debian_package(root, text))
    # In an installed environment many wheels share a root, and a file's tags cannot be told.
    roots = Counter(package.root for package in found)
    alone = {p.root: p if roots[p.root] == 1 else Package(p.root, p.kind) for p in found}
    return tuple(package for _, package in sorted(alone.items()))


def _needed(requirements: list[Requirement]) -> tuple[str, ...]:
    return tuple(sorted({found.name for found in requirements if not found.extra}))


def wheel_package(root: str, file_name: str, wheel: str, metadata: str) -> Package:
    """An installer goes by the file's name, which is sometimes changed without the tags inside."""
    stated = HeaderParser().parsestr(wheel).get_all("Tag", [])
    if found := _WHEEL_NAME.fullmatch(file_name):
        stated = ["-".join(found.groups())]
    triples = [
        [part.split(".") for part in tag.strip().split("-")]
        for tag in stated
        if tag.count("-") == 2 and len(tag) <= _LONGEST_TAG
    ]
    every = ("-".join(parts) for triple in triples for parts in product(*triple))
    tags = set(islice(every, _MOST_TAGS))
    fields = HeaderParser().parsestr(metadata)
    lines = fields.get_all("Requires-Dist", [])
    requirements = [found for line in lines for found in _wheel_requirements(_folded(line))]
    return Package(
        root=root,
        kind="wheel",
        tags=tuple(sorted(tags)),
        requires=_needed(requirements),
        name=canonicalize_name(_folded(fields.get("Name", ""))),
        version=_folded(fields.get("Version", "")),
        requires_python=_folded(fields.get("Requires-Python", "")),
        requirements=tuple(requirements),
    )


def _folded(value: object) -> str:
    return " ".join(str(value).split())


def _wheel_requirements(line: str) -> list[Requirement]:
    """One for each extra that the line names. A line that predates PEP 508 is kept as written."""
    try:
        parsed = pep508.Requirement(line)
    except (pep508.InvalidRequirement, RecursionError):
        wanted, _, marker = line.partition(";")
        found = _NAME.match(wanted)
        if not found:
            return []
        name, specifier, with_extras = found[1], found[2].strip(" ()"), set()
    else:
        name, marker, with_extras = parsed.name, str(parsed.marker or ""), parsed.extras
        specifier = f"@ {parsed.url}" if parsed.url else str(parsed.specifier)
    extras: list[str] = sorted(
        {canonicalize_name(left or right) for left, right in _EXTRA.findall(marker)}
    )
    return [
        Requirement(
            name=canonicalize_name(name),
            specifier=specifier,
            marker=marker.strip(),
            extra=extra,
            with_extras=tuple(sorted(map(canonicalize_name, with_extras))),
        )
        for extra in extras or [""]
    ]


def conda_packages(root: str, text: str) -> list[Package]:
    try:
        index = msgspec.json.decode(text, type=_CondaIndex)
    except (msgspec.DecodeError, RecursionError):
        return []
    matches = filter(None, map(_NAME.match, index.depends))
    requirements = [Requirement(found[1], _folded(found[2])) for found in matches]
    glibc = re.search(r"__glibc >=([\d.]+)", " ".join(index.depends))
    package = Package(
        root=root,
        kind="conda",
        requires=_needed(requirements),
        glibc=glibc and glibc[1],
        name=index.name,
        version=index.version,
        requirements=tuple(requirements),
    )
    return [package]


def debian_package(root: str, control: str) -> Package:
    fields = HeaderParser().parsestr(control)
    depends = ",".join(_folded(fields.get(name, "")) for name in ("Pre-Depends", "Depends"))
    requirements = [found for entry in depends.split(",") for found in _debian_requirements(entry)]
    glibc = re.search(r"libc6 \(>= ([\d.]+)", depends)
    return Package(
        root=root,
        kind="rpm" if fields.get("Format") == "rpm" else "deb",  # See `rpm.py`.
        requires=_needed(requirements),
        glibc=glibc and glibc[1],
        name=_folded(fields.get("Package", "")),
        version=_folded(fields.get("Version", "")),
        requirements=tuple(requirements),
    )


def _debian_requirements(entry: str) -> list[Requirement]:
    """One for each of the choices in an entry such as `a (>= 1) | b:any`."""
    choices = [found for found in map(_NAME.match, entry.split("|")) if found]
    return [
        Requirement(
            name=choice[1],
            specifier=choice[2].partition("(")[2].partition(")")[0].strip(),
            alternatives=tuple(other[1] for other in choices if other is not choice),
        )
        for choice in choices
    ]
