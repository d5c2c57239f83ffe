"""What changed for each GPU: the code that serves it, and the driver that it needs."""

from offscope.model import Section
from tests.support.device_records import both_kernels, intel, ptx_80, sm90
from tests.support.records import gpu, image, so
from tests.support.verdicts import briefly, cut, rows, verify

CODE_OBJECT_6 = {"facts": {"code object version": 6}}
SYCL_SYMBOLS = (Section(".tgtsym", 49),)

TARGETS = {
    "some kernels are left to the JIT": (
        gpu("sm_90", "compute_90", image("sm_90a", "j")),
        gpu("compute_90", image("sm_90a", "j")),
        "target.removed warning sm_90",
    ),
    "only Tile IR is left": (
        gpu("sm_90", "kind128_90"),
        gpu("kind128_90"),
        "target.removed warning sm_90",
    ),
    "SPIR-V under another name": (
        gpu("spir64"),
        gpu("spirv64"),
        "target.removed info spir64; target.added info spirv64",
    ),
    "code for a GPU that the tables lack": (
        gpu(intel("64.99.1.0"), "spir64"),
        gpu("spir64"),
        "target.removed warning spir64_gen",
    ),
    "beside one that is certainly lost": (
        gpu(intel("pvc", "64.99.1.0"), "spir"),
        gpu("spir"),
        "target.removed breaking spir64_gen",
    ),
    "each device answers for itself": (
        gpu(intel("pvc", "acm-g10", "acm-g11")),
        gpu(intel("acm-g10")),
        "target.removed breaking pvc; target.removed warning acm-g11",
    ),
    "one that ran nothing from it": (
        gpu(intel("pvc", "dg2", kernels=[""]), "spir64"),
        gpu(intel("pvc", kernels=[""]), "spir64"),
        "target.removed info dg2",
    ),
    "or nothing at all": (
        gpu(intel("pvc"), intel("dg2", kernels=[""])),
        gpu(intel("pvc"), intel("pvc", kernels=[""])),
        "target.removed info dg2",
    ),
    "the new images name no devices": (gpu(intel("pvc")), gpu(intel()), ""),
    "the old ones named none": (gpu(intel()), gpu(intel("pvc")), ""),
    "a CPU's SPIR-V lacks a kernel": (
        gpu(both_kernels("spir64_x86_64"), "spir64", both_kernels("sm_90")),
        gpu("spir64", both_kernels("sm_90")),
        "target.removed breaking spir64_x86_64",
    ),
    "generic code for one setting": (
        gpu("gfx9-generic"),
        gpu("gfx9-generic:xnack-"),
        "target.removed breaking gfx9-generic; target.added info gfx9-generic:xnack-",
    ),
    "nobody has an sm_88": (
        gpu("sm_86", "sm_88", "sm_89"),
        gpu("sm_86", "sm_89"),
        "target.removed info sm_88",
    ),
    "a new GPU had no lowest ROCm": (
        gpu("gfx90a"),
        gpu("gfx90a", image("gfx942", **CODE_OBJECT_6)),
        "target.added info gfx942",
    ),
    "ROCm is named by what is sure": (
        gpu("gfx90a"),
        gpu(image("gfx90a", **CODE_OBJECT_6)),
        "driver.raised warning ROCm 6.3; image.property info code object version",
    ),
    "an image of no target and no kernel": (
        None,
        gpu(image("", "", facts={"sycl-target": ""})),
        "target.empty warning 0",
    ),
    "SYCL symbols with their image": (
        None,
        gpu(image("spir64", model="sycl"), sections=SYCL_SYMBOLS),
        "",
    ),
    "with only CUDA's": (
        None,
        gpu(image("sm_90", model="cuda"), sections=SYCL_SYMBOLS),
        "target.empty warning libk.so",
    ),
    "with a gap": (None, so(sections=SYCL_SYMBOLS, gaps=cut("images")), "gap new truncated"),
    "an empty list of symbols": (None, so(sections=(Section(".tgtsym", 1),)), ""),
}


@rows(TARGETS)
def test_targets(row):
    verify(row)


FORMATS_OF_CODE = {
    "newer PTX for a GPU without a cubin": (
        gpu(ptx_80("8.0")),
        gpu(ptx_80("8.8")),
        "driver.raised warning; image.property info",
    ),
    "older PTX": (gpu(ptx_80("8.8")), gpu(ptx_80("8.0")), "image.property info"),
    "zstd": (sm90(), sm90(compression="zstd"), "driver.raised warning; image.repackaged info"),
    "zstd that the host unpacks": (
        sm90(container="data"),
        sm90(container="data", compression="zstd"),
        "image.repackaged info",
    ),
    "a minor toolkit": (
        sm90(producer="ptxas 12.1"),
        sm90(producer="ptxas 12.9"),
        "image.producer info",
    ),
    "a newer code object": (
        gpu(image("gfx90a", facts={"code object version": 5})),
        gpu(image("gfx90a", facts={"code object version": 6})),
        "driver.raised warning; image.property info",
    ),
}


@rows(FORMATS_OF_CODE)
def test_formats_of_code(row):
    verify(row, words=briefly)


DRIVERS = {
    "the same branch": (
        gpu(image("compute_75", facts={"PTX version": "7.0"})),
        gpu(image("compute_75", facts={"PTX version": "7.0"}), needed=("libcudart.so.11.0",)),
        "",
    ),
    "no driver helps a GPU that lost its code": (
        gpu("sm_90"),
        gpu(image("sm_90", unit=0, model="cuda", undefined=("f",), compression="zstd")),
        "",
    ),
}


@rows(DRIVERS)
def test_drivers(row):
    verify(row, "driver.raised")


GAPS = {
    "a gap in the old images takes nothing from a loss": (
        gpu("sm_75", "sm_90", gaps=cut("images")),
        gpu("sm_90"),
        "target.removed breaking sm_75; gap old truncated",
    ),
    "a gap in the new images may hide code for older drivers": (
        gpu(image("compute_80", facts={"PTX version": "8.0"})),
        gpu(image("compute_80", facts={"PTX version": "8.8"}), gaps=cut("images")),
        "gap new truncated",
    ),
}


@rows(GAPS)
def test_gaps(row):
    verify(row, "target.", "driver.")
