"""Installed environments made of records, for tables of verdicts."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from offscope.model import (
    Damage,
    Environment,
    Facts,
    File,
    Import,
    Installed,
    Package,
    Requirement,
    ThisMachine,
)
from tests.support.host_records import dylib
from tests.support.records import pe, so

SITE = "lib/python3.11/site-packages/"
WINDOWS_SITE = "Lib/site-packages/"


class Contents(NamedTuple):
    installed: Installed
    files: list[File]
    damage: dict[str, str]


def _requirement(text):
    name, specifier, marker = re.fullmatch(r"([\w-]+) ?([^;]*)(?:; (.*))?", text).groups("")
    return Requirement(name, specifier, marker)


def installed(title, *files, needs=(), site=SITE, kind="wheel", damage=(), tags=()):
    """A package such as "frame 2.0". Its files' paths start at `site`, or with a slash at the top.

    `damage` gives the state of each recorded library that is not as it was installed.
    """

    def place(path):
        return path[1:] if path.startswith("/") else (site or "") + path

    name, version = title.split()
    requirements = tuple(map(_requirement, needs))
    package = Package("", kind, tags, name=name, version=version, requirements=requirements)
    placed = [replace(file, path=place(file.path)) for file in files]
    own = Installed(package, site, tuple(file.path for file in placed))
    return Contents(own, placed, {place(path): state for path, state in dict(damage).items()})


def environment(*contents, location="/env", **fields):
    """Of packages, and of files that none owns."""
    packages = [own for own in contents if isinstance(own, Contents)]
    files = [own for own in contents if isinstance(own, File)]
    damage = (
        Damage(path, state, number)
        for number, own in enumerate(packages)
        for path, state in own.damage.items()
    )
    record = Environment(
        location=location,
        packages=tuple(own.installed for own in packages),
        damage=tuple(damage),
        python="3.11",
        **fields,
    )
    files += [file for own in packages for file in own.files]
    return {"files": sorted(files, key=lambda file: file.path), "environment": record}


def on_this_machine(*contents, system=(), gpus=(), **fields):
    """As `doctor` reads it. `system` are the files of the machine, by their absolute paths."""
    host = ThisMachine("Linux", tuple(gpus), files=tuple(system))
    return environment(*contents, host=host, system_folders=("/usr/lib",), **fields)


def library(path, *exports, imports=(), **fields):
    imports = tuple(Import(item) if isinstance(item, str) else item for item in imports)
    return so(*exports, path=path, imports=imports, **fields)


def extension(package, *imports, name="_C", **fields):
    path = f"{package}/{name}.cpython-311-x86_64-linux-gnu.so"
    return library(
        fields.pop("path", path), f"PyInit_{name}", imports=imports, soname=None, **fields
    )


def pyd(package, dll, *imports):
    asked = tuple(Import(name, dll) for name in imports)
    return pe("PyInit__C", path=f"{package}/_C.cp311-win_amd64.pyd", imports=asked)


def mac_extension(package, install_name, *imports, **fields):
    return dylib(
        "PyInit__C",
        path=f"{package}/_C.cpython-311-darwin.so",
        soname=None,
        needed=(install_name,),
        imports=tuple(Import(name, install_name) for name in imports),
        **fields,
    )


def icd(names, path="etc/OpenCL/vendors/k.icd"):
    return File(path=path, format="other", facts=Facts(icd_library=names))
