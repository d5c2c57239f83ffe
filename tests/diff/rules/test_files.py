"""Files and links that came, went or moved."""

from msgspec.structs import replace

from offscope.model import File, Kpack, Section
from tests.support.host_records import INDEX
from tests.support.records import coff, gpu, image, other, program, so
from tests.support.verdicts import briefly, cut, rows, verify

BLAS_LIBRARY = gpu("gfx906", path="libblas.so")
BLAS_INDEX = "blas/library/TensileLibrary_lazy_gfx906.dat"
INDEX_MOVED = f"file.changed info new/{INDEX}"
HIP_CODE = {"images": (image("gfx906", model="hip"),)}
KPACK_CODE = {"kpack": Kpack("k", ())}


def side_file(folder):
    return other(f"{folder}/{INDEX}")


def with_its_user(**device):
    """The library for AMD moves along with its side file. Another, which is nearer, stays."""
    return (
        [so(path="old/libhost.so"), so(path=library, **device), side_file(folder)]
        for library, folder in (("libk.so", "old"), ("lib/libk.so", "lib/old"))
    )


PRESENCE = {
    "a library went": ([so(), so(path="libb.so")], [so()], "file.removed breaking"),
    "an archive went": ([so(), coff(path="b.a")], [so()], "file.removed breaking"),
    "device code went": (
        [so(), File(path="k.spv", format="spirv", images=(image("spir64"),))],
        [so()],
        "file.removed breaking",
    ),
    "a text went": ([so(), other("README")], [so()], "file.removed info"),
    "a library came": ([so()], [so(), so(path="libb.so")], "file.added info"),
    "a text changed": ([other("README", "a")], [other("README", "b")], "file.changed info"),
    "a library moved": ([so(path="a/libk.so")], [so(path="b/libk.so")], "file.changed info"),
    "a list of files that is cut": (
        [so(), so(path="libb.so")],
        [so(), File(path=".", format="directory", gaps=cut("members"))],
        "gap",
    ),
    "an old list of files that is cut": (
        [so(), File(path=".", format="directory", gaps=cut("members"))],
        [so(), so(path="libb.so")],
        "gap",
    ),
    "a library became a text": ([so()], [other("libk.so")], "gap"),
    "the SONAME's link went": (
        [so(path="libk.so.1.0", soname="libk.so.1", links=("libk.so.1",))],
        [so(path="libk.so.1.0", soname="libk.so.1")],
        "file.removed breaking",
    ),
    "the linker's link went": (
        [so(path="libk.so.1", links=("libk.so",))],
        [so(path="libk.so.1")],
        "file.removed info",
    ),
    "a link leads elsewhere": (
        [so(links=("libx.so",)), so(path="libb.so")],
        [so(), so(path="libb.so", links=("libx.so",))],
        "file.removed warning",
    ),
    "a link that stays": ([so(links=("libx.so",))], [so(links=("libx.so",), size=1)], ""),
    "a link's version moved": ([so(links=("libx.so.1.1",))], [so(links=("libx.so.1.2",))], ""),
    "the only link of its name went": ([so(links=("libx.so",))], [so()], "file.removed breaking"),
    "a versioned one too": ([so(links=("libx.so.1",))], [so()], "file.removed breaking"),
    "a text's link went": (
        [so(), replace(other("README"), links=("NEWS",))],
        [so(), other("README")],
        "file.removed info",
    ),
    "links of files given by name": (so(links=("libx.so",)), so(), ""),
    "a second name went": (
        [so(path="libk.so.1"), so(path="libk.so.1.0", soname="libk.so.1", copy_of="libk.so.1")],
        [so(path="libk.so.1")],
        "file.removed info",
    ),
}


@rows(PRESENCE)
def test_presence(row):
    verify(row, words=briefly)


DEVICE_FILES = {
    "a GPU's index went": (
        [BLAS_LIBRARY, other(BLAS_INDEX)],
        [BLAS_LIBRARY],
        "file.removed warning",
    ),
    "it moved": (
        [BLAS_LIBRARY, other(BLAS_INDEX)],
        [BLAS_LIBRARY, other(BLAS_INDEX.replace("library", "x"))],
        "file.changed warning",
    ),
    "it moved with its library": (
        [BLAS_LIBRARY, other(BLAS_INDEX)],
        [replace(BLAS_LIBRARY, path="new/libblas.so"), other(f"new/{BLAS_INDEX}")],
        "file.changed info",
    ),
    "a Metal library went": ([so(), other("k.metallib")], [so()], "file.removed warning"),
    "a kernel's source went": ([so(), other("k.cl")], [so()], "file.removed info"),
    "embedded GLSL changed": (
        so(unread_code={"GLSL": "1"}),
        so(unread_code={"GLSL": "2"}),
        "file.changed info",
    ),
}


@rows(DEVICE_FILES)
def test_device_files(row):
    verify(row, words=briefly)


SIDE_FILES = {
    "a text may move": ([so(), other("old/a")], [so(), other("new/a")], "file.changed info new/a"),
    "a library that was built again may know": (
        [so(sections=(Section(".text", 1),)), side_file("old")],
        [so(sections=(Section(".text", 2),)), side_file("new")],
        INDEX_MOVED,
    ),
    "one that went looks for nothing": (
        [so(), side_file("old")],
        [side_file("new")],
        f"{INDEX_MOVED}; file.removed breaking libk.so",
    ),
    "the nearest file is not its library": (
        [so(), side_file("old")],
        [so(), side_file("new")],
        f"file.changed warning new/{INDEX}",
    ),
    "it moved with a HIP library": (
        *with_its_user(**HIP_CODE),
        f"file.changed info lib/libk.so; file.changed info lib/old/{INDEX}",
    ),
    "or with a split one": (
        *with_its_user(**KPACK_CODE),
        f"file.changed info lib/libk.so; file.changed info lib/old/{INDEX}",
    ),
    "an index in YAML went": (
        [so(), other("TensileLibrary_gfx906.yaml")],
        [so()],
        "file.removed warning TensileLibrary_gfx906.yaml",
    ),
    "a text that names a GPU": (
        [so(), other("gfx906.txt")],
        [so()],
        "file.removed info gfx906.txt",
    ),
    "a program is no side file": (
        [so(), program(path="gfx906.co", needed=())],
        [so()],
        "file.removed info gfx906.co",
    ),
}


@rows(SIDE_FILES)
def test_side_files(row):
    verify(row)
