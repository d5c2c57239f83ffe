"""Which package installed which file, from the records of pip, conda and dpkg."""

import base64
import csv
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from offscope.model import Package
from offscope.names.paths import site_of
from offscope.parsers.environment.tree import Tree
from offscope.parsers.faults import unread
from offscope.parsers.packages.metadata import conda_packages, debian_package, wheel_package
from offscope.parsers.window import Malformed

_DPKG = "var/lib/dpkg/"
_PYTHON_METADATA = (".dist-info/METADATA", ".egg-info/PKG-INFO", ".egg-info")


class RecordedFile(NamedTuple):
    """What a package recorded of a file. dpkg and older records give neither."""

    size: int | None = None
    sha256: str = ""


class InstallRecord(NamedTuple):
    package: Package
    files: dict[str, RecordedFile]
    site: str | None = None
    project: str = ""  # what pip calls a conda or Debian package


class _CondaPath(msgspec.Struct):
    path: str = msgspec.field(name="_path")
    size_in_bytes: int | None = None
    sha256_in_prefix: str | None = None
    sha256: str | None = None


class _CondaPaths(msgspec.Struct):
    paths: list[_CondaPath] = []


class _CondaRecord(msgspec.Struct):
    files: list[str] = []
    paths_data: _CondaPaths | None = None


def is_record(path: str) -> bool:
    """Whether it is an installer's bookkeeping, and no file of a package."""
    return ".dist-info/" in path or ".egg-info" in path or "conda-meta/" in path or _DPKG in path


def records_in(tree: Tree) -> list[InstallRecord]:
    """conda and dpkg install pip's records too, which then only give the package a second name."""
    paths = sorted(filter(is_record, tree.files))
    from_pip = {path: _pip_record(tree, path) for path in paths if _is_installed(path)}
    found = []
    for record in (*_conda_records(tree, paths), *_dpkg_records(tree)):
        metadata = [path for path in record.files if _is_installed(path)]
        if present := [from_pip.pop(path) for path in metadata if path in from_pip]:
            found.append(record._replace(site=present[0].site, project=present[0].package.name))
        elif not (metadata and record.package.kind == "conda"):
            sites = filter(None, map(site_of, record.files))
            found.append(record._replace(site=next(sites, None)))
        # Otherwise pip has removed or replaced it, and only conda's record is left.
    return [*found, *from_pip.values()]


def _info_folder(metadata: str) -> str:
    return metadata if metadata.endswith(".egg-info") else posixpath.dirname(metadata)


def _site(metadata: str) -> str:
    folder = posixpath.dirname(_info_folder(metadata))
    return folder and f"{folder}/"


def _project(metadata: str) -> str:
    return canonicalize_name(posixpath.basename(_info_folder(metadata)).partition("-")[0])


def _is_installed(path: str) -> bool:
    """A package may vendor others with their metadata, but those lie deeper."""
    return path.endswith(_PYTHON_METADATA) and _site(path) in ("", site_of(path))


def _pip_record(tree: Tree, metadata: str) -> InstallRecord:
    site, folder = _site(metadata), _info_folder(metadata)
    # The headers end where the description starts, which may be a whole manual.
    headers = re.split(r"\n\r?\n", tree.text(metadata), maxsplit=1)[0]
    package = wheel_package("", "", tree.text(f"{folder}/WHEEL"), headers)
    files = {}
    try:
        for name, digest, size, *_ in csv.reader(filter(None, _lines(tree, f"{folder}/RECORD"))):
            files[_in_site(tree, site, name)] = RecordedFile(_number(size), digest)
    except (csv.Error, ValueError):
        damaged = Malformed("this list of a package's files is damaged")
        tree.unread.append(unread(f"{folder}/RECORD", damaged))
    for declared_in in tree.editables.keys() & files.keys():
        files |= dict.fromkeys(tree.editables[declared_in], RecordedFile())
    return InstallRecord(replace(package, name=package.name or _project(metadata)), files, site)


def _lines(tree: Tree, path: str) -> list[str]:
    return [line for line in tree.text(path).splitlines() if "__pycache__" not in line]


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _in_site(tree: Tree, site: str, name: str) -> str:
    if not name.startswith((".", "/")) and "\\" not in name:
        return site + name
    path = posixpath.join(tree.location, site, name.replace("\\", "/"))
    return tree.label(posixpath.normpath(path))


def hexadecimal(recorded: str) -> str:
    """A recorded sha256 as conda writes it. pip's is in base64, after the name of the method."""
    method, is_named, digest = recorded.partition("=")
    if not is_named:
        return recorded
    with suppress(ValueError):
        if method == "sha256":
            return base64.urlsafe_b64decode(f"{digest}==").hex()
    return ""


def _conda_records(tree: Tree, paths: list[str]) -> Iterator[InstallRecord]:
    for path in paths:
        prefix, _, name = path.rpartition("conda-meta/")
        if name == path or "/" in name or not name.endswith(".json"):
            continue
        text = tree.text(path)
        try:
            record = msgspec.json.decode(text, type=_CondaRecord)
            (package,) = conda_packages("", text)
        except (ValueError, RecursionError):
            tree.unread.append(unread(path, Malformed("this record of a package is damaged")))
            continue
        details = (record.paths_data or _CondaPaths()).paths
        contents = {
            own.path: RecordedFile(own.size_in_bytes, own.sha256_in_prefix or own.sha256 or "")
            for own in details
        }
        names = (name.replace("\\", "/") for name in record.files)
        yield InstallRecord(
            package, {prefix + name: contents.get(name, RecordedFile()) for name in names}
        )


def _dpkg_records(tree: Tree) -> Iterator[InstallRecord]:
    for entry in tree.text(f"{_DPKG}status").split("\n\n"):
        if not re.search(r"(?m)^Status: .* installed$", entry):
            continue
        package = debian_package("", entry.lstrip("\n"))
        machine = re.search(r"(?m)^Architecture: (\S+)", entry)
        listing = f"{_DPKG}info/{package.name}"
        names = tree.text(f"{listing}:{machine and machine[1]}.list") or tree.text(
            f"{listing}.list"
        )
        # dpkg lists /lib/x, which on most systems is now /usr/lib/x.
        paths = (_merged(tree, name.lstrip("/")) for name in names.splitlines())
        yield InstallRecord(package, dict.fromkeys(paths, RecordedFile()))


def _merged(tree: Tree, path: str) -> str:
    top, slash, rest = path.partition("/")
    return tree.links.get(top, top) + slash + rest
