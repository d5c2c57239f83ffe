"""What sycl-post-link writes: a `.table` of images with their `.prop` and `.sym` files."""

import ntpath
from collections.abc import Iterator

from offscope.model import Gap
from offscope.names.text import file_text
from offscope.parsers.base import Context, Entry
from offscope.parsers.containers.sycl_properties import parse_text, sycl_image
from offscope.parsers.window import Malformed, Window


def read(data: Window, context: Context) -> Iterator[Entry | Gap]:
    lines = file_text(data.copy()).splitlines()
    if lines[0].startswith("[SYCL/"):
        sets = parse_text(data.copy())
        names = sets.get("SYCL/kernel names") or sets.get("SYCL/kernel param opt", {})
        image = sycl_image(sets, names, container="file", target="unknown", format="properties")
        yield Entry(data, image, opaque=True)
        return
    columns = lines[0].strip("[] ").split("|")
    for number, line in enumerate(filter(None, lines[1:])):
        paths = line.split("|")
        if len(paths) != len(columns):
            raise Malformed(f"row {number} has {len(paths)} columns, the header {len(columns)}")
        files = {}
        for column, path in zip(columns, paths, strict=True):
            # The paths are often of a temporary folder that is gone.
            name = ntpath.basename(path)
            if found := context.sibling(name) or context.sibling(path):
                files[column] = found
            else:
                yield Gap("images", "external", f"row {number}: {name} is not beside the table")
        if len(files) == len(columns):
            empty = Window(b"")
            image = sycl_image(
                parse_text(files.get("Properties", empty).copy()),
                file_text(files.get("Symbols", empty).copy()).split(),
                location=f"row {number}",
                container="post-link-table",
                target="unknown",
            )
            yield Entry(files.get("Code", empty), image)
