"""One kernel's code, or that of two builds side by side, for the command line and the TUI."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from offscope.diff import engine
from offscope.diff.tables.code import body_of
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.row import Row
from offscope.kernels.alignment import LinePair, aligned, lines_of
from offscope.kernels.selection import Selection
from offscope.model import Body, Build, Image
from offscope.model.assembly import Assembly, NoListing
from offscope.parsers.code.kernels import effort, listing
from offscope.parsers.store import Store


class KernelView(NamedTuple):
    file: str
    row: Row[Placed]
    bodies: list[Body | None]  # of the sides that have it
    lines: list[LinePair]
    trouble: str = ""  # why there are no lines


def chosen_rows(
    old: Build | None, new: Build, selection: Selection, store: Store
) -> Iterator[tuple[str, Row[Placed]]]:
    """Each with the path of its file."""
    for pair in engine.aligned(old, new, decode=store.decode).pairs:
        if any(map(selection.takes_image, (*pair.old.images, *pair.new.images))):
            for row in pair.device.kernels:
                places = filter(None, (row.old, row.new))
                if any(selection.takes(place.image, place.kernel) for place in places):
                    yield pair.path, row


def is_quick_to_decode(image: Image) -> bool:
    """A larger image would hold the cursor up."""
    return effort(image) < 1 << 17


def view_of(file: str, row: Row[Placed], store: Store) -> KernelView:
    def listed(place: Placed) -> Assembly:
        if not (data := store.data(place.image)):
            raise NoListing("A snapshot holds no code to list. Give the build itself.")
        return listing(place.image, data, place.kernel.name)

    places = [place for place in (row.old, row.new) if place]
    found = (body_of(place, store.decode) for place in places)
    bodies = [body if isinstance(body, Body) else None for body in found]
    try:
        # nvdisasm takes half a second to start.
        with ThreadPoolExecutor() as pool:
            sides = list(pool.map(listed, places))
    except NoListing as error:
        return KernelView(file, row, bodies, [], str(error))
    return KernelView(file, row, bodies, aligned(*sides) if len(sides) > 1 else lines_of(*sides))
