"""A tree to a `Build`. Only what a loader could open is read, unless more is asked for."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cached_property

from msgspec.structs import replace

from offscope.model import Build, Depth, Environment, Facts, File, Gap, Installed, Recorded
from offscope.names.paths import is_library_name, python_tag
from offscope.parsers import formats
from offscope.parsers.environment import system
from offscope.parsers.environment.ownership import Ownership
from offscope.parsers.environment.records import is_record, records_in
from offscope.parsers.environment.tree import Tree, may_be_program
from offscope.parsers.inputs import with_copies
from offscope.platforms.gpus.side_files import gpu_of
from offscope.platforms.knowledge.libraries import Origin, origin_of

Read = Callable[[dict[str, str]], dict[str, File]]
"""Reads files, given where each path's bytes are."""

_PYTHON = re.compile(r"(?:^|/)(?:python|pypy)(\d\.\d+t?)/")
_TAG = re.compile(r"(?:cpython-|cp)3(\d+t?)")
_PYTHON_DLL = re.compile(r"(?:^|/)python(3)(\d+t?)\.dll$")


class Survey:
    """One environment, from which builds of several depths can be made."""

    def __init__(self, path: str, tree: Tree, read_headers: Read, inherited_path: str = "") -> None:
        self.path, self.tree = path, tree
        self._read_headers, self._inherited_path = read_headers, inherited_path
        self._records = records_in(tree)
        self._ownership = Ownership(tree, self._records)

    @property
    def paths(self) -> list[str]:
        """The paths of all its files, except the installers' own records."""
        return [path for path in (*self.tree.files, *self.tree.hashed) if not is_record(path)]

    @property
    def package_names(self) -> set[str]:
        return {record.package.name for record in self._records}

    def package_of(self, path: str) -> str | None:
        number = self._ownership.owner(path)
        return None if number is None else self._records[number].package.name

    def read(self, paths: Iterable[str], read: Read) -> dict[str, File]:
        tree, paths = self.tree, list(paths)
        hashed = {p: replace(tree.hashed[p], path=p) for p in paths if p in tree.hashed}
        return hashed | read({path: tree.files[path] for path in paths if path in tree.files})

    @cached_property
    def _headers(self) -> dict[str, File]:
        tree, wanted, side_files = self.tree, [], {}
        for path in (*tree.files, *tree.hashed):
            if path in tree.programs or _is_loaded(path):
                wanted.append(path)
            elif "gfx" in path and gpu_of(file := File(path=path, format="other", sha256="")):
                side_files[path] = file
        files = self.read(sorted(wanted), self._read_headers)
        # Most of what can be run is a script.
        scripts = {p for p in tree.programs if p in files and not files[p].is_module}
        return {path: file for path, file in files.items() if path not in scripts} | side_files

    def build(self, depth: Depth, in_full: dict[str, File] | None = None) -> Build:
        """`in_full` has the files that were read to `depth`. Of the others, the headers are enough."""
        files = self._headers | (in_full or {})
        damage = tuple(self._ownership.damage(files))
        for found in damage:
            if found.state == "cut short":
                del files[found.path]  # The finding says more than the gap would.
        files = self._with_links(files)
        dead_links = self._dead_links(files)
        environment = replace(self._environment(files), damage=damage, dead_links=dead_links)
        needed = {posixpath.basename(name) for file in files.values() for name in file.needed}
        listed = [_settled(file, needed) for _, file in sorted(files.items())]
        if any(file.kpack for file in listed):
            from offscope.parsers.containers.kpack import with_packs_found

            listed = with_packs_found(listed)
        listed += {file.path: file for file in self.tree.unread}.values()
        return Build(
            path=self.path,
            files=with_copies(listed or [self._no_native_code()]),
            formats=formats.NAMES,
            records=tuple(fact.value for fact in Recorded),
            depth=depth,
            environment=environment,
        )

    def _no_native_code(self) -> File:
        """An environment of pure Python is whole, but a folder with nothing in it is no answer."""
        if self.tree.files:
            return File(path=min(self.tree.files), format="other", sha256="")
        gap = Gap("members", "empty", "it holds no files")
        return File(path=os.path.basename(self.path), format="directory", gaps=(gap,))

    def _with_links(self, files: dict[str, File]) -> dict[str, File]:
        found = dict(files)
        folders = set()
        for folder in {posixpath.dirname(path) for path in (*files, *self.tree.links)}:
            while folder.strip("/") and folder not in folders:
                folders.add(folder)
                folder = posixpath.dirname(folder)
        for path in sorted(self.tree.links):
            target = self.tree.real(path)
            if target in files:
                found[target] = replace(found[target], links=(*found[target].links, path))
            elif target in folders:
                facts = Facts(leads_to=target)
                found[path] = File(path=path, format="link", sha256="", facts=facts)
        return found

    def _dead_links(self, files: dict[str, File]) -> dict[str, str]:
        links = (path for path in self.tree.links if is_library_name(posixpath.basename(path)))
        targets = {path: self.tree.real(path) for path in sorted(links)}
        return {path: target for path, target in targets.items() if target not in files}

    def _environment(self, files: dict[str, File]) -> Environment:
        tree = self.tree
        owned: list[list[str]] = [[] for _ in self._records]
        for path in sorted(files):
            if (number := self._ownership.owner(path)) is not None:
                owned[number].append(path)
        packages = (
            Installed(record.package, record.site, tuple(paths), record.project)
            for record, paths in zip(self._records, owned, strict=True)
        )
        has_system = tree.location == "/" and any(map(_is_c_library, files.values()))
        return Environment(
            location=tree.location,
            packages=tuple(packages),
            python=self._python(files),
            library_path=system.library_path(tree, self._inherited_path),
            system_folders=system.system_folders(tree) if has_system else (),
            has_unseen_packages=tree.has_unseen_packages,
        )

    def _python(self, files: dict[str, File]) -> str:
        tree = self.tree
        sites = {posixpath.join(tree.location, r.site) for r in self._records if r.site is not None}
        if "/usr/lib/python3/dist-packages/" in sites:  # Debian's, whose name gives no version
            sites.add(f"{tree.real('usr/bin/python3')}/")
        versions = {found[1] for found in map(_PYTHON.search, sites) if found}
        versions = versions or {
            f"3.{found[2]}" for found in map(_PYTHON_DLL.search, files) if found
        }
        # A bare site-packages shows its Python only in the names of its extensions.
        tags = filter(None, (_TAG.match(python_tag(file.name)) for file in files.values()))
        tagged = {f"3.{found[1]}" for found in tags}
        stated = re.findall(r"(?m)^version(?:_info)? *= *(\d+\.\d+)", tree.text("pyvenv.cfg"))
        candidates = (versions, set(stated), set() if versions else tagged)
        return next((own.pop() for own in candidates if len(own) == 1), "")


def _is_loaded(path: str) -> bool:
    name = path.rpartition("/")[2]
    return is_library_name(name) or name.endswith((".icd", ".kpack")) or name == "python.exe"


def is_surveyed(file: File) -> bool:
    """Whether a build has the file however shallowly it was read."""
    is_program = file.facts.type == "executable" and may_be_program(file.path)
    return is_program or _is_loaded(file.path) or bool(file.facts.leads_to or file.gaps)


def _is_c_library(file: File) -> bool:
    names = (posixpath.basename(path) for path in (file.path, *file.links))
    return any(name == "libc.so.6" or name.startswith("ld-musl-") for name in names)


def _settled(file: File, needed: set[str]) -> File:
    """Packages ship stubs and test data that are only named like libraries. Those are no gap."""
    names = {posixpath.basename(path) for path in (file.path, *file.links)}
    is_odd = any(gap.reason in ("empty", "unrecognised") for gap in file.gaps_in("file"))
    is_driver = any(origin_of(name) is Origin.DRIVER for name in names)
    if is_odd and not (names & needed or python_tag(file.name) or is_driver):
        return File(path=file.path, format="other", links=file.links, size=file.size, sha256="")
    return file
