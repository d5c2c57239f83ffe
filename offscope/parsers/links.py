"""Gives a build's files their other names."""

import posixpath
from collections.abc import Mapping

from msgspec.structs import replace

from offscope.model import Facts, File, Gap
from offscope.names.paths import followed, looks_binary
from offscope.parsers.walk import Link
from offscope.parsers.window import Window


def with_links(files: Mapping[str, File], links: list[Link]) -> dict[str, File]:
    """A hard link is a file of its own, as it is on disk. A symbolic one names the file it reaches."""
    found = dict(files)
    for link in links:
        if link.hard:
            gap = Gap("file", "external", f"a hard link to {link.written}, which is not there")
            absent = File(path="", format="link", gaps=(gap,))
            found[link.path] = replace(
                found.get(link.target, absent), path=link.path, packed_size=0
            )
    targets = {link.path: link.target for link in links if not link.hard}
    if not targets:
        return found
    from pathlib import PurePosixPath

    parents = {posixpath.dirname(path) for path in found}
    folders = {str(folder) for path in parents for folder in PurePosixPath(path, "x").parents}
    loose = {}
    for link in sorted(link for link in links if not link.hard):
        path = followed(link.path, targets)
        if file := found.get(path):
            found[path] = replace(file, links=(*file.links, link.path))
        else:
            loose[link.path] = _loose(link, path if path in folders else None)
    return found | loose


def _loose(link: Link, folder: str | None) -> File:
    """A link that reaches no file is compared as text, unless a library should have been there."""
    if link.own and not folder and looks_binary(link.path):
        why = f"a link to {link.written}, which is outside this input and could not be followed"
        return File(path=link.path, format="link", gaps=(Gap("file", "external", why),))
    what = "a folder" if folder else "no file of this input"
    return File(
        path=link.path,
        format="link",
        sha256=Window(link.written.encode()).sha256(),
        facts=Facts(leads_to=folder),
        notes=(f"a link to {link.written}, which is {what} and was not followed",),
    )
