"""The size of a package."""

from msgspec.structs import replace

from tests.support.records import (
    other,
)
from tests.support.verdicts import CUT_LISTING, briefly, rows, verify


def packed(size, *files, **fields):
    return {"files": files or [other("a")], "size": size, "packed": True} | fields


def stored(path, size):
    return replace(other(path), packed_size=size)


SIZES = {
    "the old side is a snapshot": (packed(None), packed(200), ""),
    "the new side is": (packed(100), packed(None), ""),
    "the old side is a folder": (packed(100, packed=False), packed(200), ""),
    "it was not read whole": (
        packed(100, other("a"), CUT_LISTING),
        packed(200),
        "gap old truncated",
    ),
    "a cause counts from a fiftieth": (
        packed(100, *(stored(n, 0) for n in "abc")),
        packed(200, stored("a", 97), stored("b", 2), stored("c", 1)),
        "package.size info a; package.size info b",
    ),
}


@rows(SIZES)
def test_sizes(row):
    verify(row)


GROWTH = {
    "a package grew": (
        {"files": [other("a")], "size": 100, "packed": True},
        {"files": [other("a")], "size": 110, "packed": True},
        "package.size info",
    ),
}


@rows(GROWTH)
def test_growth(row):
    verify(row, words=briefly)
