"""A path to a `Build`: each member that the walk lists is read, and the links are attached."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping
from functools import partial

from msgspec.structs import replace

from offscope.model import Build, File, Gap, Image, Package, Recorded
from offscope.names.text import path_text
from offscope.parsers import formats
from offscope.parsers.base import Context, Known, forget_shared_values
from offscope.parsers.device import Sink
from offscope.parsers.limits import Budget
from offscope.parsers.links import with_links
from offscope.parsers.packages.base import CONTROL
from offscope.parsers.reader import digest_of, read_file
from offscope.parsers.walk import FAULTS, Blob, Link, Walk, unread
from offscope.parsers.window import Malformed, Window

Advance = Callable[[str, float], None]
"""Told what is being read, and how many bytes of the input are done. It may raise to stop the load."""

ImageSink = Callable[[str, Image, Window], None]
"""Given each image with its file's path and its unpacked bytes, which the model does not keep."""

_METADATA = re.compile(r"(?:\.dist-info/(?:WHEEL|METADATA)|(?:^|/)info/index\.json)$")
_LISTING_OTHERS = ("ar", "post-link-table")  # these may be read along with the files beside them


def load(
    path: str,
    intercept: Callable[[Window], Build | None],
    known: Known,
    max_size: int | None = None,
    progress: Advance | None = None,
    sink: ImageSink | None = None,
    elsewhere: Mapping[str, Callable[[], File]] | None = None,
    alone: bool = False,
) -> Build:
    """`intercept` may claim a file given by name, before any format is tried.

    `elsewhere` gives, by path, the files that others read. If it is `alone`, that is the whole input.
    """
    budget = Budget(max_size)
    elsewhere = elsewhere or {}
    walk = Walk(path, budget, but=elsewhere)
    files: dict[str, File] = {}
    links: list[Link] = []
    metadata: dict[str, Window] = {}
    done = inside = 0.0

    def on_image(blob: Blob, image: Image, data: Window) -> None:
        nonlocal inside
        inside = min(inside + (image.stored_size or image.size) / (blob.data.size or 1), 1)
        if sink:
            sink(blob.path, image, data)
        if progress:
            progress(blob.path, done + inside * blob.packed_size)

    forget_shared_values()
    for item in () if alone else walk:
        if isinstance(item, Link):
            links.append(item)
        elif isinstance(item, File):
            files[item.path] = item
        elif item.path in files and not files[item.path].opaque:
            files[item.path] = unread(
                item.path, Malformed("the package has two members of this name")
            )
        elif item.path.endswith(CONTROL):
            metadata[item.path] = item.data
        elif item.named and (build := intercept(item.data)):
            return build
        else:
            if progress:
                progress(item.path, done)
            if _METADATA.search(item.path):
                metadata[item.path] = item.data
            file = read_blob(item, budget, known, partial(on_image, item), again=bool(sink))
            done, inside = done + item.packed_size, 0
            files[item.path] = replace(file, packed_size=int(item.packed_size))
    apart = {label: read() for label, read in elsewhere.items()}
    files |= apart
    if alone or os.path.isdir(path):
        walk.size += sum(file.packed_size or 0 for file in apart.values())
    for part in walk.parts:
        # Their numbers shift between builds; only the file that lists them pairs them right.
        if part in files and files[part].format not in _LISTING_OTHERS:
            del files[part]
    if not (files := with_links(files, links)):
        gap = Gap("members", "empty", "it holds no files")
        files[walk.name] = File(path=walk.name, format="directory", gaps=(gap,))
    found = [file for _, file in sorted(files.items())]
    if any(file.kpack for file in found):
        from offscope.parsers.containers.kpack import with_packs_found

        found = with_packs_found(found)
    return Build(
        path=path_text(path),
        files=_with_copies(found),
        single=walk.single,
        packages=_packages(metadata, walk.name),
        size=walk.size,
        packed=not walk.single and not os.path.isdir(path),
        formats=formats.NAMES,
        records=tuple(fact.value for fact in Recorded),
    )


def _packages(metadata: dict[str, Window], name: str) -> tuple[Package, ...]:
    if not metadata:
        return ()
    from offscope.parsers.packages.metadata import packages_of

    return packages_of(metadata, name)


def read_blob(blob: Blob, budget: Budget, known: Known, sink: Sink, again: bool = False) -> File:
    """A name and bytes that were read before give the same file, unless it is wanted `again`."""
    name = posixpath.basename(blob.path)
    try:
        digest = digest_of(blob.data)
        key = name, blob.named, digest
        if key in known.members and not again:
            return replace(known.members[key], path=blob.path)
        context = Context(name, blob.named, budget, known, blob.sibling or (lambda _: None))
        file = read_file(blob.path, blob.data, context, sink)
    except FAULTS as error:
        return unread(blob.path, error)
    if file.facts.type or file.images:
        file = replace(file, digest=digest)
    if not (blob.sibling and file.format in _LISTING_OTHERS):
        known.members[key] = file
    return file


def _with_copies(files: list[File]) -> tuple[File, ...]:
    first = {file.digest: file.path for file in reversed(files) if file.digest}
    originals = (first.get(file.digest or "", file.path) for file in files)
    return tuple(
        file if original == file.path else replace(file, copy_of=original)
        for file, original in zip(files, originals, strict=True)
    )


def fetch(path: str, file: File, max_size: int | None) -> Window | None:
    """The bytes of one file of an input, if they are still the same. No other member is unpacked."""
    # A hard link in a tar has no bytes of its own.
    for wanted in dict.fromkeys((file.path, file.copy_of or file.path)):
        for blob in Walk(path, Budget(max_size), only=wanted):
            if (
                isinstance(blob, Blob)
                and blob.path == wanted
                and digest_of(blob.data) == file.digest
            ):
                return blob.data
    return None
