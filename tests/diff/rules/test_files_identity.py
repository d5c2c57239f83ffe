"""What a file is: its kind, its machine and the names that it goes by."""

from msgspec.structs import replace

from offscope.model import File
from tests.support.host_records import MANYLINUX, VENDORED_UNVERSIONED, mach_o
from tests.support.records import coff, other, pe, program, so, wheel
from tests.support.verdicts import briefly, cut, rows, verify

IDENTITY = {
    "an unreadable file hides what it is": (
        so(),
        File(path="libn.so", format="unknown", gaps=cut("file")),
        "gap",
    ),
    "an archive became an object": (coff("f"), coff("f", type="object"), ""),
    "an archive in another format": (
        coff("f"),
        replace(coff("f", type="object"), format="coff"),
        "file.identity warning",
    ),
    "a DLL beside its import library": (
        pe("f"),
        coff("f", type="import library", dll_name="k.dll"),
        "",
    ),
    "a SONAME with another Python tag": (
        so(soname="k.cpython-311-x86_64-linux-gnu.so"),
        so(soname="k.cpython-312-x86_64-linux-gnu.so"),
        "file.identity info",
    ),
    "a program's name": (
        [program(path="app-1", needed=())],
        [program(path="app-2", needed=())],
        "",
    ),
    "a file's name, with a SONAME": (
        [so(path="libk.so.1", soname="libk.so", links=("libk.so",))],
        [so(path="libk.so.2", soname="libk.so", links=("libk.so",))],
        "",
    ),
    "an archive's other member": (
        coff(other_members={"a": "1"}),
        coff(other_members={"a": "2"}),
        "file.changed info",
    ),
    "with a gap in the new members": (
        coff(other_members={"a": "1"}),
        coff(gaps=cut("members")),
        "gap",
    ),
    "with a gap in the old members": (
        coff(gaps=cut("members")),
        coff(other_members={"a": "1"}),
        "gap",
    ),
    "SONAME": (so(soname="libk.so.1"), so(soname="libk.so.2"), "file.identity breaking"),
    "a SONAME went": (so(), so(soname=None), "file.identity breaking"),
    "a SONAME came": (so(soname=None), so(), "file.identity info"),
    "DLL name": (pe(), pe(dll_name="k2.dll"), "file.identity breaking"),
    "DLL name, in other case": (pe(), pe(dll_name="K.DLL"), ""),
    "machine": (so(), so(machine="arm64"), "file.identity breaking"),
    "ARM64 to ARM64X": (pe(machine="arm64"), pe(machine="arm64x"), "file.identity info"),
    "library to archive": (so(), so(type="static library"), "file.identity breaking"),
    "file name, with no SONAME": (
        [so(path="libk.so.1", soname=None)],
        [so(path="libk.so.2", soname=None)],
        "file.identity warning",
    ),
    "file names given together": (so(path="a.so", soname=None), so(path="b.so", soname=None), ""),
}


@rows(IDENTITY)
def test_identity(row):
    verify(row, words=briefly)


NAMES = {
    "a SONAME speaks for the file's name": (
        [so(path="libk.so.1")],
        [so(path="libk.so.2")],
        "file.identity breaking SONAME",
    ),
    "so does a DLL name": (
        [pe(path="k-1.dll")],
        [pe(path="k-2.dll")],
        "file.identity breaking DLL name",
    ),
    "another platform's suffix": ([so(soname=None)], [mach_o(path="libk.dylib", soname=None)], ""),
    "an archive has no SONAME": (
        so(),
        so(type="static library", soname=None),
        "file.identity breaking type",
    ),
    "an archive became universal": (coff(), replace(coff(), format="mach-o"), ""),
    "an install name in another folder": (
        mach_o(soname="/opt/libk.dylib"),
        mach_o(soname="@rpath/libk.dylib"),
        "file.identity warning install name",
    ),
    "a vendored library's file name": (
        [so(path=f"{VENDORED_UNVERSIONED}.1", soname=None)],
        [so(path=f"{VENDORED_UNVERSIONED}.2", soname=None)],
        "file.identity info file name",
    ),
    "its machine": (
        [so(path=VENDORED_UNVERSIONED)],
        [so(path=VENDORED_UNVERSIONED, machine="arm64")],
        "file.identity breaking machine",
    ),
    "a wheel's SONAME": (
        wheel(MANYLINUX, so(soname="libk.so.1"), other("k.h")),
        wheel(MANYLINUX, so(soname="libk.so.2"), other("k.h")),
        "file.identity breaking SONAME",
    ),
    "with a new major release": (
        wheel(MANYLINUX, so(soname="libk.so.1.2.3"), other("k.h")),
        wheel(MANYLINUX, so(soname="libk.so.2.0.0"), other("k.h")),
        "file.identity breaking SONAME",
    ),
    "a patch release outside a wheel": (
        so(soname="libk.so.1.2.3"),
        so(soname="libk.so.1.2.4"),
        "file.identity breaking SONAME",
    ),
}


@rows(NAMES)
def test_names(row):
    verify(row)
