"""Where the loader looks outside a module's own search path, and what this machine has there."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from glob import glob

from msgspec.structs import replace

from offscope.model import Environment, File, SearchFolder
from offscope.names.paths import library_stem
from offscope.parsers.environment.tree import Tree

_DEFAULT_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib")
_EXPORT = re.compile(r"""(?m)^export LD_LIBRARY_PATH=("[^"\n]*"|[^\s;]*)""")
_CONDA_PREFIX = re.compile(r"\$CONDA_PREFIX\b|\$\{CONDA_PREFIX\}")
_EARLIER_VALUE = re.compile(r"\$\{LD_LIBRARY_PATH(?:[^{}]|\{\w+\})*\}|\$LD_LIBRARY_PATH\b")
_ORIGIN = re.compile(r"\$ORIGIN\b|\$\{ORIGIN\}")


def library_path(tree: Tree, inherited: str) -> tuple[SearchFolder, ...]:
    """After conda's activation scripts. An entry that depends on anything else is left out."""
    found = [SearchFolder(entry, "image") for entry in tree.library_path.split(":")]
    found += [
        SearchFolder(os.path.realpath(entry), "process")
        for entry in inherited.split(":")
        if entry.startswith("/")
    ]
    scripts = (path for path in tree.files if path.startswith("etc/conda/activate.d/"))
    for script in sorted(fnmatch.filter(scripts, "*.sh")):
        for value in _EXPORT.findall(tree.text(script)):
            value = _CONDA_PREFIX.sub(lambda _: tree.location, value.replace('"', ""))
            parts = [
                [SearchFolder(entry, script) for entry in part.split(":")]
                for part in _EARLIER_VALUE.split(value)
            ]
            found = [*parts[0], *found, *parts[-1]] if len(parts) > 1 else parts[0]
    folders: dict[str, SearchFolder] = {}
    for folder in found:
        if folder.path.startswith("/") and "$" not in folder.path:
            path = tree.label(posixpath.normpath(folder.path))
            folders.setdefault(path, replace(folder, path=path))
    return tuple(folders.values())


def system_folders(tree: Tree) -> tuple[str, ...]:
    """Those of ld.so.conf, from which ldconfig makes the loader's cache, and then the defaults."""
    names = sorted(path for path in (*tree.files, *tree.links) if path.startswith("etc/ld"))
    read: set[str] = set()

    def listed_in(path: str) -> Iterator[str]:
        read.add(path)
        for line in tree.text(path).splitlines():
            words = line.partition("#")[0].replace(":", " ").split()
            if words[:1] != ["include"]:
                yield from (word for word in words if word.startswith("/"))
                continue
            for pattern in words[1:]:
                wanted = posixpath.join("/", posixpath.dirname(path), pattern).lstrip("/")
                for included in fnmatch.filter(names, wanted):
                    if included not in read:
                        yield from listed_in(included)

    files = ["etc/ld.so.conf", *fnmatch.filter(names, "etc/ld-musl-*.path")]
    configured = [folder for path in files for folder in listed_in(path)]
    if any(path.startswith("lib/ld-musl-") for path in tree.files):
        configured += ["/lib", "/usr/local/lib"]
    multiarch = re.compile(r"(?:usr/)?lib/\w+-linux-\w+(?=/libc\.so\.6$)")
    configured += [f"/{found[0]}" for found in map(multiarch.match, tree.files) if found]
    return tuple(dict.fromkeys(map(posixpath.normpath, (*configured, *_DEFAULT_FOLDERS))))


def own_system_folders() -> tuple[str, ...]:
    """This machine's. None where the loader is not glibc's or musl's."""
    if not glob("/lib*/ld-*"):
        return ()
    tree = Tree("/")
    for pattern in ("/etc/ld*", "/etc/ld.so.conf.d/*", "/lib/ld-musl-*", "/usr/lib/*/libc.so.6"):
        tree.files |= {path.lstrip("/"): path for path in glob(pattern)}
    return system_folders(tree)


class SystemFiles:
    """Reads the files of this machine that an environment's modules could be given, and no others."""

    def __init__(self, environment: Environment, read: Callable[[str], File]) -> None:
        self._environment, self._read = environment, read
        self._found: dict[str, File] = {}  # by the real path
        self._tried: set[str] = set()
        folders = [environment.absolute(folder.path) for folder in environment.library_path]
        self._folders = [*folders, *environment.system_folders]

    def for_modules(self, files: Iterable[File], tree: Tree) -> tuple[File, ...]:
        environment, files = self._environment, list(files)
        for path, target in tree.links.items():
            if target.startswith("/") and posixpath.dirname(path).endswith("bin"):
                self._take(target, environment.absolute(path))
        for file in files:
            if file.format == "elf":
                self._take_needed(file, environment.absolute(file.path))
        if any(library_stem(name) == "opencl" for file in files for name in file.needed):
            vendors = os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors"
            for name in sorted(glob("*.icd", root_dir=vendors)):
                self._take(posixpath.join(os.path.abspath(vendors), name))
        for file in (*files, *self._found.values()):
            if file.facts.icd_library:
                self._search(file.facts.icd_library, [])
        return tuple(file for _, file in sorted(self._found.items()))

    def _take_needed(self, file: File, path: str) -> None:
        entries = (file.facts.runpath or "").split(":")
        own = [_ORIGIN.sub(lambda _: posixpath.dirname(path), entry) for entry in entries]
        for name in file.needed:
            self._search(name, own)

    def _search(self, name: str, own_folders: list[str]) -> None:
        for folder in (*own_folders, *self._folders):
            path = posixpath.normpath(posixpath.join(folder, name))
            if path.startswith("/") and path not in self._tried:
                self._tried.add(path)
                self._take(path)

    def _take(self, path: str, *other_names: str) -> None:
        if not os.path.isfile(path):
            return
        real = os.path.realpath(path)
        location = self._environment.location
        if location != "/" and real.startswith(f"{location}/"):
            return
        is_new = real not in self._found
        file = self._read(real) if is_new else self._found[real]
        links = {*file.links, path, *other_names} - {real}
        self._found[real] = replace(file, links=tuple(sorted(links)))
        if is_new:
            self._take_needed(file, path)
