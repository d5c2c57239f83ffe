"""What Python imports from outside site-packages: editable installs, and further sites."""

import os
import re
from collections.abc import Iterator
from glob import glob
from typing import NamedTuple

from offscope.names.paths import site_of
from offscope.parsers.environment.tree import Tree, slashed

# setuptools writes this table of packages and their folders into the finder of an editable install.
_MAPPING = re.compile(r"(?m)^MAPPING\b.*")
_ENTRY = re.compile(r"'([\w.]+)': '([^']+)'")
# A checkout's own packages, which would be no part of its wheel.
_NOT_SHIPPED = ("benchmarks", "docs", "examples", "scripts", "test", "testing", "tests", "tools")


class Editable(NamedTuple):
    """A package that is imported from where it is being developed."""

    declared_in: str  # the installed file that leads there
    path: str  # where it would lie if it had been copied
    folder: str


def _in_sites(tree: Tree, suffix: str) -> Iterator[tuple[str, str]]:
    """Each such file at the top of a site-packages, with that folder."""
    for path in sorted(path for path in tree.files if path.endswith(suffix)):
        site = site_of(path) or ""
        if "/" not in path.removeprefix(site):
            yield path, site


def _path_entries(tree: Tree) -> Iterator[tuple[str, str, str]]:
    """Each .pth file with its site, and a folder outside the environment that it adds to sys.path."""
    for path, site in _in_sites(tree, ".pth"):
        for line in tree.text(path).splitlines():
            if line.strip() and "\0" not in line and not line.startswith(("#", "import")):
                folder = os.path.normpath(os.path.join(tree.location, site, line.rstrip()))
                if _is_outside(tree, folder):
                    yield path, site, folder


def _is_outside(tree: Tree, folder: str) -> bool:
    return not f"{slashed(folder)}/".startswith(f"{tree.location}/")


def _is_a_site(folder: str) -> bool:
    return bool(glob("*.dist-info/INSTALLER", root_dir=folder))


def names_further_sites(tree: Tree) -> bool:
    """By the names alone, for where this machine is not to be looked at."""
    return any(folder.endswith("-packages") for _, _, folder in _path_entries(tree))


def further_sites(tree: Tree) -> list[str]:
    """The folders of PYTHONPATH and of .pth files that packages were installed into."""
    folders = list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    folders += (folder for _, _, folder in _path_entries(tree))
    real = dict.fromkeys(map(os.path.realpath, folders))
    return [folder for folder in real if _is_outside(tree, folder) and _is_a_site(folder)]


def editables(tree: Tree) -> Iterator[Editable]:
    for path, site in _in_sites(tree, "_finder.py"):
        for table in _MAPPING.findall(tree.text(path)):
            for name, folder in _ENTRY.findall(table):
                yield Editable(path, site + name.replace(".", "/"), folder.replace("\\\\", "\\"))
    for path, site, folder in _path_entries(tree):
        if _is_a_site(folder):
            continue
        # A checkout also has build folders, whose modules nobody imports.
        for marker in sorted(glob(os.path.join("*", "__init__.py"), root_dir=folder)):
            name = os.path.dirname(marker)
            if name not in _NOT_SHIPPED:
                yield Editable(path, site + name, os.path.join(folder, name))
