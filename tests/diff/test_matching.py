"""Which file of the old build pairs with which of the new."""

from msgspec.structs import replace

from tests.support.host_records import INDEX, VENDORED_UNVERSIONED
from tests.support.records import (
    coff,
    other,
    pe,
    so,
)
from tests.support.verdicts import rows, unreadable, verify

PAIRS = {
    "by SONAME, beside files that have none": (
        [so(path="x.so", soname="libk.so"), other("a")],
        [so(path="y.so", soname="libk.so"), other("b")],
        "file.removed info a; file.added info b",
    ),
    "by DLL name": (
        [pe(path="x.dll", dll_name="k.dll")],
        [pe(path="y.dll", dll_name="k.dll")],
        "file.identity warning file name",
    ),
    "of several copies, the longest name": (
        [so(path="libk.so.1"), so(path="libk.so.1.2")],
        [pe()],
        "file.removed breaking libk.so.1",
    ),
    "a lone file against a folder": (
        so(),
        [other("a"), so(path="lib/libk.so")],
        "file.added info a",
    ),
    "a folder against a lone file": (
        [so(path="libb.so"), so()],
        so(),
        "file.removed breaking libb.so",
    ),
    "which could not be read": (
        [so(path="libb.so"), so()],
        unreadable("libk.so"),
        "gap new truncated",
    ),
    "a folder's list is whole all the same": (
        [so(path="libb.so"), so()],
        [unreadable("libk.so")],
        "file.removed breaking libb.so; gap new truncated",
    ),
    "an unread file went": ([so(), unreadable("libb.so")], [so()], "gap old truncated"),
    "a side file came": ([so()], [so(), other(INDEX)], f"file.added info {INDEX}"),
    "a Metal library came": ([so()], [so(), other("k.metallib")], "file.added info k.metallib"),
    "what is in a new file is not compared": (
        [other("a")],
        [
            other("a"),
            so(needed=("libd.so",), unread_code={"GLSL": "1"}),
            coff(other_members={"m": "1"}),
        ],
        "file.added info libk.so; file.added info k.a",
    ),
    "an object has no members": (
        coff(other_members={"m": "1"}),
        replace(coff(path="k.o", type="object"), format="coff"),
        "",
    ),
    "the linker's link went, the loader's stayed": (
        [so(path="libk.so.1.0", soname="libk.so.1", links=("libk.so", "libk.so.1"))],
        [so(path="libk.so.1.0", soname="libk.so.1", links=("libk.so.1",))],
        "file.removed info libk.so",
    ),
    "a vendored library's link": (
        [so(path=VENDORED_UNVERSIONED, links=("k.libs/libx.so",))],
        [so(path=VENDORED_UNVERSIONED)],
        "file.removed info k.libs/libx.so",
    ),
}


@rows(PAIRS)
def test_pairs(row):
    verify(row)
