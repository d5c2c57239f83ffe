"""What cannot be compared, and what an older snapshot does not record."""

from msgspec.structs import replace

from offscope.model import File
from tests.support.host_records import LLVM_NAME
from tests.support.records import compilers, gpu, image, link, log, other, so
from tests.support.verdicts import cut, having, older, rows, unreadable, verify

INFERRED = so(option_sets=(link(evidence="inferred"),))
CONCAT = gpu("sm_90", image("sm_80", wrapping="concat"))
UNOPENED = gpu("sm_90", "kind256_0")


def fatbin(*targets, **fields):
    return File(**{"path": "k", "format": "fatbin"} | fields, images=tuple(map(image, targets)))


def first_tried(**fields):
    return gpu(image("sm_90", **fields), image("compute_90", "k", "j", **fields))


GAPS = {
    "a host library against a container": (so("f"), fatbin("sm_90"), "gap new unrecognised"),
    "the other way round": (fatbin("sm_90"), so("f"), "gap old unrecognised"),
    "with device code, that is compared": (
        replace(gpu("sm_75", "sm_90"), exports=so("f").exports),
        fatbin("sm_90"),
        "target.removed breaking sm_75",
    ),
    "either way": (
        fatbin("sm_90"),
        replace(gpu("sm_75", "sm_90"), exports=so("f").exports),
        "target.added info sm_75",
    ),
    "a library's first device code": (so(), gpu("sm_90"), "target.added info sm_90"),
    "a text became a library": (other("k"), so(LLVM_NAME), "gap old unrecognised"),
    "or a container": (other("k"), fatbin("sm_90"), "gap old unrecognised"),
    "a log against a container": (log(link()), fatbin("sm_90"), "gap new unrecognised"),
    "against a list of compilers": (compilers("a"), log(link()), "gap new unrecognised"),
    "against a binary that shows its options": (log(link()), INFERRED, ""),
    "a cut log is a gap of its own": (log(gaps=cut("options")), INFERRED, "gap old truncated"),
    "an unread file is one gap": (unreadable("libk.so"), so(), "gap old truncated"),
    "so is an unread consumer": (
        None,
        so(),
        "gap consumer truncated",
        {"consumer": unreadable("app")},
    ),
}


@rows(GAPS)
def test_gaps(row):
    verify(row)


SNAPSHOTS = {
    "it has only the hash of a format that it did not know": (
        having([other("k")], formats=["elf"]),
        having([fatbin("sm_90")], formats=["elf", "fatbin"]),
        "",
    ),
    "as the new side": (
        having([fatbin("sm_90")], formats=["elf", "fatbin"]),
        having([other("k")], formats=["elf"]),
        "",
    ),
    "it does not say which it knew": (
        [other("k")],
        having([fatbin("sm_90")], formats=["fatbin"]),
        "gap old unrecognised",
    ),
    "it could not see a container": (
        having(gpu("sm_90"), formats=["fatbin"]),
        having(gpu("sm_90", image("gfx90a", container="bundle")), formats=["bundle", "fatbin"]),
        "",
    ),
    "with no list of formats, all is compared": (
        gpu("sm_75", "sm_90"),
        having(gpu("sm_90"), formats=["fatbin"]),
        "target.removed breaking sm_75",
    ),
    "it has no fatbins": (older(first_tried()), first_tried(unit=0), ""),
    "it could not open a concat entry": (older(UNOPENED), CONCAT, ""),
    "nor as the new side": (CONCAT, older(UNOPENED), ""),
    "it had no such entry": (older(gpu("sm_90")), CONCAT, "target.added info sm_80"),
}


@rows(SNAPSHOTS)
def test_snapshots(row):
    verify(row)
