"""From a Python interpreter to the folders that it imports from, without running it."""

import os
import re
from glob import escape, glob

from offscope.parsers.environment import extra_paths
from offscope.parsers.environment.recognition import is_root_file_system
from offscope.parsers.environment.tree import Tree, add_folder, folder_tree, slashed
from offscope.parsers.faults import FAULTS


def _configuration(folder: str) -> dict[str, str]:
    try:
        with open(os.path.join(folder, "pyvenv.cfg"), errors="replace") as file:
            return dict(re.findall(r"(?m)^([\w-]+) *= *(.*?)\s*$", file.read()))
    except FAULTS:
        return {}


def _sites(prefix: str, version: str) -> list[str]:
    """Those of a Python that is no environment of its own. The user's comes first."""
    user = escape(os.path.expanduser("~/.local"))
    prefix = escape(prefix)
    patterns = (
        f"{user}/lib/python{version}/site-packages",
        f"{prefix}/local/lib*/python{version}/*-packages",
        f"{prefix}/lib*/python{version}/*-packages",
        f"{prefix}/lib/python3/dist-packages",
        f"{prefix}/Lib/site-packages",
    )
    return [folder for pattern in patterns for folder in sorted(glob(pattern))]


def _prefix(program: str) -> str:
    folder = os.path.dirname(program)
    return os.path.dirname(folder) if os.path.basename(folder) in ("bin", "Scripts") else folder


def environment_tree(folder: str, looks_here: bool) -> Tree:
    """A virtual environment may also import what the Python under it has installed."""
    settings, tops = _configuration(folder), [folder]
    sees_system = settings.get("include-system-site-packages", "").lower() == "true"
    if sees_system and looks_here:
        version = re.match(
            r"\d+\.\d+|", settings.get("version") or settings.get("version_info", "")
        )
        base = _prefix(os.path.join(settings.get("home", ""), "python"))
        tops += _sites(base, version[0] if version else "")
    tree = folder_tree(folder, is_root_file_system(folder), tops)
    if tree.location == "/":
        return tree
    if looks_here:
        _add_extra_paths(tree)
    else:
        tree.has_unseen_packages = sees_system or extra_paths.names_further_sites(tree)
    return tree


def _add_extra_paths(tree: Tree) -> None:
    for folder in extra_paths.further_sites(tree):
        if folder.endswith("-packages"):
            add_folder(tree, folder, f"{slashed(folder)}/")
        else:
            tree.has_unseen_packages = True  # Only its name would tell a site from another folder.
    for editable in list(extra_paths.editables(tree)):
        if os.path.isdir(editable.folder):
            known = set(tree.files)
            add_folder(tree, editable.folder, f"{editable.path}/")
            tree.editables.setdefault(editable.declared_in, []).extend(tree.files.keys() - known)


def interpreter_tree(program: str) -> Tree | None:
    """None if nothing lies where this Python would import from, as for a shim that starts another."""
    for prefix in (_prefix(os.path.abspath(program)), _prefix(os.path.realpath(program))):
        if glob("pyvenv.cfg", root_dir=prefix) or glob("conda-meta", root_dir=prefix):
            return environment_tree(prefix, looks_here=True)
    real = os.path.realpath(program)
    version = re.search(r"\d\.\d+t?", os.path.basename(real))
    sites = _sites(_prefix(real), version[0] if version else "3.*")
    if not sites:
        return None
    # The prefix may be /usr, of which only these folders matter. The rest is the system.
    tree = folder_tree(os.path.dirname(sites[0]), is_system=False, tops=sites)
    for site in map(os.path.realpath, sites):
        prefix = re.sub(r"/(?:lib\w*/python[^/]*|Lib)/[^/]+$", "", slashed(site))
        tree.links[f"{prefix}/bin/python"] = slashed(real)
    _add_extra_paths(tree)
    return tree
