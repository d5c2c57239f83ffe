"""Whole files: how they pair, their names, what cannot be compared, and older snapshots."""

from msgspec.structs import replace

from offscope.model import File, Kpack, Section
from tests.support.records import (
    coff,
    compilers,
    gpu,
    image,
    link,
    log,
    other,
    pe,
    program,
    so,
    wheel,
)
from tests.support.verdicts import CUT_LISTING, cut, having, older, rows, unreadable, verify

TAG = "cp39-abi3-manylinux_2_28_x86_64"
INDEX = "TensileLibrary_lazy_gfx906.dat"
VENDORED, LLVM = "k.libs/libz.so", "_ZN4llvm6Module4dumpEv"
HIP, KPACK = {"images": (image("gfx906", model="hip"),)}, {"kpack": Kpack("k", ())}
MOVED = f"file.changed info new/{INDEX}"
INFERRED = so(option_sets=(link(evidence="inferred"),))
UNOPENED = gpu("sm_90", "kind256_0")
CONCAT = gpu("sm_90", image("sm_80", wrapping="concat"))


def fatbin(*targets, **fields):
    return File(**{"path": "k", "format": "fatbin"} | fields, images=tuple(map(image, targets)))


def dylib(**fields):
    return replace(so(**fields), format="mach-o")


def side_file(folder):
    return other(f"{folder}/{INDEX}")


def with_its_user(**device):
    """The library for AMD moves along with its side file. Another, which is nearer, stays."""
    return (
        [so(path="old/libhost.so"), so(path=library, **device), side_file(folder)]
        for library, folder in (("libk.so", "old"), ("lib/libk.so", "lib/old"))
    )


def packed(size, *files, **fields):
    return {"files": files or [other("a")], "size": size, "packed": True} | fields


def stored(path, size):
    return replace(other(path), packed_size=size)


def first_tried(**fields):
    return gpu(image("sm_90", **fields), image("compute_90", "k", "j", **fields))


# fmt: off
PAIRS = {
    "by SONAME, beside files that have none": ([so(path="x.so", soname="libk.so"), other("a")], [so(path="y.so", soname="libk.so"), other("b")], "file.removed info a; file.added info b"),
    "by DLL name": ([pe(path="x.dll", dll_name="k.dll")], [pe(path="y.dll", dll_name="k.dll")], "file.identity warning file name"),
    "of several copies, the longest name": ([so(path="libk.so.1"), so(path="libk.so.1.2")], [pe()], "file.removed breaking libk.so.1"),
    "a lone file against a folder": (so(), [other("a"), so(path="lib/libk.so")], "file.added info a"),
    "a folder against a lone file": ([so(path="libb.so"), so()], so(), "file.removed breaking libb.so"),
    "which could not be read": ([so(path="libb.so"), so()], unreadable("libk.so"), "gap new truncated"),
    "a folder's list is whole all the same": ([so(path="libb.so"), so()], [unreadable("libk.so")], "file.removed breaking libb.so; gap new truncated"),
    "an unread file went": ([so(), unreadable("libb.so")], [so()], "gap old truncated"),
    "a side file came": ([so()], [so(), other(INDEX)], f"file.added info {INDEX}"),
    "a Metal library came": ([so()], [so(), other("k.metallib")], "file.added info k.metallib"),
    "what is in a new file is not compared": ([other("a")], [other("a"), so(needed=("libd.so",), unread_code={"GLSL": "1"}), coff(other_members={"m": "1"})], "file.added info libk.so; file.added info k.a"),
    "an object has no members": (coff(other_members={"m": "1"}), replace(coff(path="k.o", type="object"), format="coff"), ""),
    "the linker's link went, the loader's stayed": ([so(path="libk.so.1.0", soname="libk.so.1", links=("libk.so", "libk.so.1"))], [so(path="libk.so.1.0", soname="libk.so.1", links=("libk.so.1",))], "file.removed info libk.so"),
    "a vendored library's link": ([so(path=VENDORED, links=("k.libs/libx.so",))], [so(path=VENDORED)], "file.removed info k.libs/libx.so"),
}

NAMES = {
    "a SONAME speaks for the file's name": ([so(path="libk.so.1")], [so(path="libk.so.2")], "file.identity breaking SONAME"),
    "so does a DLL name": ([pe(path="k-1.dll")], [pe(path="k-2.dll")], "file.identity breaking DLL name"),
    "another platform's suffix": ([so(soname=None)], [dylib(path="libk.dylib", soname=None)], ""),
    "an archive has no SONAME": (so(), so(type="static library", soname=None), "file.identity breaking type"),
    "an archive became universal": (coff(), replace(coff(), format="mach-o"), ""),
    "an install name in another folder": (dylib(soname="/opt/libk.dylib"), dylib(soname="@rpath/libk.dylib"), "file.identity warning install name"),
    "a vendored library's file name": ([so(path=f"{VENDORED}.1", soname=None)], [so(path=f"{VENDORED}.2", soname=None)], "file.identity info file name"),
    "its machine": ([so(path=VENDORED)], [so(path=VENDORED, machine="arm64")], "file.identity breaking machine"),
    "a wheel's SONAME": (wheel(TAG, so(soname="libk.so.1")), wheel(TAG, so(soname="libk.so.2")), "file.identity breaking SONAME"),
    "with a new major release": (wheel(TAG, so(soname="libk.so.1.2.3")), wheel(TAG, so(soname="libk.so.2.0.0")), "file.identity breaking SONAME"),
    "a patch release outside a wheel": (so(soname="libk.so.1.2.3"), so(soname="libk.so.1.2.4"), "file.identity breaking SONAME"),
}

SIDE_FILES = {
    "a text may move": ([so(), other("old/a")], [so(), other("new/a")], "file.changed info new/a"),
    "a library that was built again may know": ([so(sections=(Section(".text", 1),)), side_file("old")], [so(sections=(Section(".text", 2),)), side_file("new")], MOVED),
    "one that went looks for nothing": ([so(), side_file("old")], [side_file("new")], f"{MOVED}; file.removed breaking libk.so"),
    "the nearest file is not its library": ([so(), side_file("old")], [so(), side_file("new")], f"file.changed warning new/{INDEX}"),
    "it moved with a HIP library": (*with_its_user(**HIP), f"file.changed info lib/libk.so; file.changed info lib/old/{INDEX}"),
    "or with a split one": (*with_its_user(**KPACK), f"file.changed info lib/libk.so; file.changed info lib/old/{INDEX}"),
    "an index in YAML went": ([so(), other("TensileLibrary_gfx906.yaml")], [so()], "file.removed warning TensileLibrary_gfx906.yaml"),
    "a text that names a GPU": ([so(), other("gfx906.txt")], [so()], "file.removed info gfx906.txt"),
    "a program is no side file": ([so(), program(path="gfx906.co", needed=())], [so()], "file.removed info gfx906.co"),
}

GAPS = {
    "a host library against a container": (so("f"), fatbin("sm_90"), "gap new unrecognised"),
    "the other way round": (fatbin("sm_90"), so("f"), "gap old unrecognised"),
    "with device code, that is compared": (replace(gpu("sm_75", "sm_90"), exports=so("f").exports), fatbin("sm_90"), "target.removed breaking sm_75"),
    "either way": (fatbin("sm_90"), replace(gpu("sm_75", "sm_90"), exports=so("f").exports), "target.added info sm_75"),
    "a library's first device code": (so(), gpu("sm_90"), "target.added info sm_90"),
    "a text became a library": (other("k"), so(LLVM), "gap old unrecognised"),
    "or a container": (other("k"), fatbin("sm_90"), "gap old unrecognised"),
    "a log against a container": (log(link()), fatbin("sm_90"), "gap new unrecognised"),
    "against a list of compilers": (compilers("a"), log(link()), "gap new unrecognised"),
    "against a binary that shows its options": (log(link()), INFERRED, ""),
    "a cut log is a gap of its own": (log(gaps=cut("options")), INFERRED, "gap old truncated"),
    "an unread file is one gap": (unreadable("libk.so"), so(), "gap old truncated"),
    "so is an unread consumer": (None, so(), "gap consumer truncated", {"consumer": unreadable("app")}),
}

SNAPSHOTS = {
    "it has only the hash of a format that it did not know": (having([other("k")], formats=["elf"]), having([fatbin("sm_90")], formats=["elf", "fatbin"]), ""),
    "as the new side": (having([fatbin("sm_90")], formats=["elf", "fatbin"]), having([other("k")], formats=["elf"]), ""),
    "it does not say which it knew": ([other("k")], having([fatbin("sm_90")], formats=["fatbin"]), "gap old unrecognised"),
    "it could not see a container": (having(gpu("sm_90"), formats=["fatbin"]), having(gpu("sm_90", image("gfx90a", container="bundle")), formats=["bundle", "fatbin"]), ""),
    "with no list of formats, all is compared": (gpu("sm_75", "sm_90"), having(gpu("sm_90"), formats=["fatbin"]), "target.removed breaking sm_75"),
    "it has no fatbins": (older(first_tried()), first_tried(unit=0), ""),
    "it could not open a concat entry": (older(UNOPENED), CONCAT, ""),
    "nor as the new side": (CONCAT, older(UNOPENED), ""),
    "it had no such entry": (older(gpu("sm_90")), CONCAT, "target.added info sm_80"),
}

SIZES = {
    "the old side is a snapshot": (packed(None), packed(200), ""),
    "the new side is": (packed(100), packed(None), ""),
    "the old side is a folder": (packed(100, packed=False), packed(200), ""),
    "it was not read whole": (packed(100, other("a"), CUT_LISTING), packed(200), "gap old truncated"),
    "a cause counts from a fiftieth": (packed(100, *(stored(n, 0) for n in "abc")), packed(200, stored("a", 97), stored("b", 2), stored("c", 1)), "package.size info a; package.size info b"),
}
# fmt: on


@rows(PAIRS | NAMES | SIDE_FILES | GAPS | SNAPSHOTS | SIZES)
def test_files(row):
    verify(row)
