"""What a policy requires of a build."""

from offscope.model import File, Import
from tests.support.device_records import ptx_80
from tests.support.host_records import needing_glibc
from tests.support.records import coff, function, gpu, image, link, log, other, pe, so
from tests.support.verdicts import briefly, cut, having, require, rows, verify

NEEDS_NEW_GLIBC = so(needed=("libc.so.6",), imports=(Import("f", "libc.so.6", "GLIBC_2.34"),))
PACKED = having([so(packed_size=1001), so(path="libb.so", packed_size=1000)], size=2001)

REQUIREMENTS = {
    "a required export": (None, so("f"), "policy.required breaking", require(exports=["g"])),
    "it is there": (None, so("f"), "", require(exports=["f"])),
    "only in the archive beside it": (
        None,
        [so(), coff("f")],
        "policy.required breaking",
        require(exports=["f"]),
    ),
    "a required export may be in a gap": (
        None,
        so(gaps=cut("exports")),
        "gap",
        require(exports=["f"]),
    ),
    "so may a target": (None, so(gaps=cut("images")), "gap", require(targets=["sm_80"])),
    "and a file": (
        None,
        [so(), File(path="x", format="unknown", gaps=cut("file"))],
        "gap",
        require(file="libn.so"),
    ),
    "a file by its SONAME": (
        None,
        so("f", path="new.so", soname="libk.so"),
        "",
        require(file="libk.so", exports=["f"]),
    ),
    "a file by its DLL name": (
        None,
        pe("f", path="new.dll", dll_name="k.dll"),
        "",
        require(file="k.dll", exports=["f"]),
    ),
    "a text is no such file": (
        None,
        [so(), other("libn.txt")],
        "policy.required breaking",
        require(file="libn*"),
    ),
    "another version is required": (
        None,
        so(function("f", "V1")),
        "policy.required breaking",
        require(exports=["f@V2"]),
    ),
    "an old version is not found by dlsym": (
        None,
        so(function("f", "V1", default=False)),
        "policy.required breaking",
        require(exports=["f*"]),
    ),
    "a required GPU": (
        None,
        gpu("sm_90"),
        "policy.required breaking",
        require(gpus=["T4", "H100"]),
    ),
    "one that is served": (None, gpu("compute_75"), "", require(gpus=["T4", "H100"])),
    "one that runs only some kernels": (
        None,
        gpu("sm_75", image("sm_90", "k", "j")),
        "policy.required warning",
        require(gpus=["T4"]),
    ),
    "a required driver": (
        None,
        gpu(ptx_80("8.8")),
        "policy.required breaking",
        require(gpus=["H100"], driver="570"),
    ),
    "a library for each vendor": (
        None,
        [gpu("sm_90"), gpu("gfx942", path="libh.so")],
        "",
        require(gpus=["H100", "MI300X"], driver="570"),
    ),
    "no library for that vendor": (
        None,
        [gpu("sm_90")],
        "policy.required breaking",
        require(gpus=["MI300X"]),
    ),
    "no device code at all": (None, so(), "policy.required breaking", require(gpus=["T4"])),
    "a GPU that the tables lack": (
        None,
        gpu("gfx90a"),
        "policy.required warning",
        require(gpus=["gfx1399"]),
    ),
    "a GPU required of another file": (
        None,
        [gpu("sm_90"), gpu("sm_75", path="libj.so")],
        "",
        require(file="libj.so", gpus=["T4"]),
    ),
    "a required target": (
        None,
        gpu("sm_90"),
        "policy.required breaking",
        require(targets=["sm_80"]),
    ),
    "a required file": (None, [so()], "policy.required breaking", require(file="libb*")),
}


@rows(REQUIREMENTS)
def test_requirements(row):
    verify(row, words=briefly)


REQUIRED_GLIBC = {
    "a required glibc": (
        None,
        needing_glibc("GLIBC_2.34"),
        "policy.required breaking",
        require(glibc="2.28"),
    ),
    "it is enough": (None, needing_glibc("GLIBC_2.28"), "", require(glibc="2.28")),
}


@rows(REQUIRED_GLIBC)
def test_required_glibc(row):
    verify(row, words=briefly)


REQUIREMENTS_OF_ONE_FILE = {
    "a log is no required file": (
        None,
        [so(), log(link())],
        "policy.required breaking build*",
        require(file="build*"),
    ),
    "glibc, of one file": (
        None,
        [NEEDS_NEW_GLIBC, so(path="libb.so")],
        "policy.required breaking GLIBC_2.34",
        require(file="libk.so", glibc="2.28"),
    ),
    "of another": (
        None,
        [NEEDS_NEW_GLIBC, so(path="libb.so")],
        "",
        require(file="libb.so", glibc="2.28"),
    ),
    "a file over its size": (
        None,
        PACKED,
        "policy.required breaking packed-size",
        require(file="libk.so", packed_size="1000"),
    ),
    "one at it": (None, PACKED, "", require(file="libb.so", packed_size="1000")),
    "a GPU's code may be in a gap": (
        None,
        so(gaps=cut("images")),
        "gap new truncated",
        require(gpus=["T4"]),
    ),
}


@rows(REQUIREMENTS_OF_ONE_FILE)
def test_requirements_of_one_file(row):
    verify(row)
