"""Kernels that came or went, and what they require and use."""

from tests.support.device_records import (
    KERNEL_GAP,
    OPTIMISED,
    REPACKED,
    both_kernels,
    intel,
    sm90,
    spirv,
)
from tests.support.records import gpu, image, kernel
from tests.support.verdicts import briefly, cut, rows, verify

TILED = (image("kind128_90", "t", unit=1), image("sm_90", "h", unit=2))
NEEDS_FP64 = "kernel.requirement-added warning k"
DOUBLE_PRECISION = ("fp64",)


def fatbin_images(number, *targets):
    return [image(target, unit=number) for target in targets]


def in_namespace(name):
    return [f"_ZTSN1{name}1kI{t}EE" for t in "bci"]


def with_kernel(**fields):
    return gpu(image("sm_90", kernel(**fields)))


def two_fatbins(**fields):
    """Hopper runs `k` from a cubin in one fatbin, and from PTX in another."""
    return gpu(image("sm_90", unit=0), image("compute_90", unit=1), **fields)


def copies(second, **fields):
    first = image("spir64", kernel(spills=0), sha256="1", **fields)
    return gpu(first, image("spir64", kernel(spills=second), sha256="2", **fields))


SEVERITIES = {
    "removed": (sm90("k", "j"), sm90("k"), "kernel.removed warning"),
    "added": (sm90("k"), sm90("k", "j"), "kernel.added info"),
    "lost for one target": (
        gpu(image("sm_75", "k", "j"), image("sm_90", "k", "j")),
        gpu("sm_75", image("sm_90", "k", "j")),
        "kernel.target-lost breaking",
    ),
    "left to the JIT": (
        gpu(image("sm_90", "k", "j"), image("compute_90", "k", "j")),
        gpu("sm_90", image("compute_90", "k", "j")),
        "kernel.target-lost warning",
    ),
    "in one fatbin there is no second try": (
        gpu(image("sm_90", "k", "j", unit=0), image("compute_90", "k", "j", unit=0)),
        gpu(image("sm_90", unit=0), image("compute_90", "k", "j", unit=0)),
        "kernel.target-lost breaking",
    ),
    "lost for a target that no GPU takes": (
        gpu(image("sm_80", "k", "j"), image("sm_87", "k", "j")),
        gpu(image("sm_80", "k", "j"), "sm_87"),
        "kernel.target-lost info",
    ),
    "one of two copies": (
        gpu(*fatbin_images(0, "sm_80", "sm_90"), *fatbin_images(1, "sm_80", "sm_90")),
        gpu(*fatbin_images(0, "sm_80", "sm_90"), *fatbin_images(1, "sm_80")),
        "kernel.target-lost warning; image.regrouped info",
    ),
    "a new copy for another GPU": (
        gpu(*fatbin_images(0, "sm_80", "sm_90")),
        gpu(*fatbin_images(0, "sm_80", "sm_90"), *fatbin_images(1, "sm_90")),
        "image.regrouped info",
    ),
    "added, but not for every GPU": (
        gpu("sm_75", "sm_90"),
        gpu("sm_75", image("sm_90", "k", "j")),
        "kernel.added warning",
    ),
    "added, with PTX for the rest": (
        gpu("compute_75", "sm_90"),
        gpu(image("compute_75", "k", "j"), "sm_90"),
        "kernel.added info",
    ),
    "the last kernel went": (sm90("k"), sm90(""), "kernel.removed warning; image.regrouped info"),
    "the first kernel came": (sm90(""), sm90("k"), "kernel.added info; image.regrouped info"),
    "with no target in common": (
        gpu(image("sm_80", "k", "j")),
        gpu(image("compute_75", "k", "i")),
        "target.removed warning; target.added info; kernel.removed warning; kernel.added info",
    ),
    "gained for one target": (
        gpu("sm_75", image("sm_90", "k", "j")),
        gpu(image("sm_75", "k", "j"), image("sm_90", "k", "j")),
        "kernel.added info",
    ),
    "renamed by one substitution": (
        sm90(*in_namespace("a")),
        sm90(*in_namespace("b")),
        "kernel.renamed info",
    ),
    "two are too few for that": (
        sm90("k", *in_namespace("a")[:2]),
        sm90("k", *in_namespace("b")[:2]),
        "kernel.removed warning; kernel.added info",
    ),
    "renamed, with equal code": (
        with_kernel(name="a", code="1"),
        with_kernel(name="b", code="1"),
        "kernel.renamed info",
    ),
    "equal code, but twice": (
        sm90("k", kernel("a", code="1")),
        sm90("k", kernel("b", code="1"), kernel("c", code="1")),
        "kernel.removed warning; kernel.added info",
    ),
    "needs fp64": (sm90(), sm90(requires=("fp64",)), "kernel.requirement-added warning"),
    "no longer needs it": (sm90(requires=("fp64",)), sm90(), "kernel.requirement-removed info"),
    "another work-group size": (
        with_kernel(requires=("work-group size 64x1x1",)),
        with_kernel(requires=("work-group size 32x1x1",)),
        "kernel.requirement-added warning",
    ),
    "requirements come with the link": (
        sm90(format="bitcode"),
        sm90(requires=("fp64",)),
        "image.repackaged info",
    ),
    "a first spill": (with_kernel(spills=0), with_kernel(spills=1), "kernel.resources warning"),
    "half as much scratch again": (
        with_kernel(scratch=64),
        with_kernel(scratch=96),
        "kernel.resources warning",
    ),
    "a little more scratch": (
        with_kernel(scratch=64),
        with_kernel(scratch=95),
        "kernel.resources info",
    ),
    "16 more registers": (
        with_kernel(registers=16),
        with_kernel(registers=32),
        "kernel.resources warning",
    ),
    "15 more registers": (
        with_kernel(registers=16),
        with_kernel(registers=31),
        "kernel.resources info",
    ),
    "fewer registers": (
        with_kernel(registers=128),
        with_kernel(registers=16),
        "kernel.resources info",
    ),
    "4 KiB more shared memory": (
        with_kernel(shared=0),
        with_kernel(shared=4096),
        "kernel.resources warning",
    ),
    "less than that": (with_kernel(shared=0), with_kernel(shared=4095), "kernel.resources info"),
    "a figure that only one side has": (
        with_kernel(registers=16),
        with_kernel(registers=16, spills=9),
        "",
    ),
    "its floating-point mode": (
        with_kernel(),
        with_kernel(fp_mode=("no-nans-fp-math",)),
        "image.fp-mode warning",
    ),
    "its other facts": (
        with_kernel(facts={"parameter bytes": 8}),
        with_kernel(facts={"parameter bytes": 16}),
        "image.property info",
    ),
    "a gap in the new kernels": (sm90("k", "j"), gpu("sm_90", gaps=cut("kernels")), "gap"),
    "a gap in the old kernels": (gpu("sm_90", gaps=cut("kernels")), sm90("k", "j"), "gap"),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, words=briefly)


KERNELS = {
    "lost for one of Intel's targets": (
        gpu(intel("pvc", kernels="kj"), both_kernels("sm_90")),
        gpu(intel("pvc"), both_kernels("sm_90")),
        "kernel.target-lost breaking j",
    ),
    "lost for a CPU": (
        gpu(both_kernels("spir64_x86_64"), both_kernels("sm_90")),
        gpu("spir64_x86_64", both_kernels("sm_90")),
        "kernel.target-lost warning j",
    ),
    "lost, whatever Tile IR does for another": (
        gpu(both_kernels("sm_80", unit=0), both_kernels("sm_90", unit=0), *TILED),
        gpu(both_kernels("sm_80", unit=0), *TILED),
        "kernel.target-lost breaking k; kernel.target-lost breaking j",
    ),
    "lost, with a gap in the old kernels": (
        gpu(both_kernels("sm_75"), both_kernels("sm_90"), **KERNEL_GAP),
        gpu("sm_75", both_kernels("sm_90")),
        "kernel.target-lost warning j; gap old truncated",
    ),
    "a gap in the new ones may hide it": (
        gpu(both_kernels("sm_75"), both_kernels("sm_90")),
        gpu("sm_75", both_kernels("sm_90"), **KERNEL_GAP),
        "gap new truncated",
    ),
    "one copy was always PTX": (two_fatbins(), two_fatbins(size=1), ""),
    "added for another vendor": (
        gpu("sm_90", "gfx90a"),
        gpu("sm_90", both_kernels("gfx90a")),
        "kernel.added info j",
    ),
    "added to two fatbins, of which one serves": (
        gpu(image("sm_80", unit=0), image("sm_90", unit=0)),
        gpu(
            both_kernels("sm_80", unit=0),
            both_kernels("sm_90", unit=0),
            image("sm_90", "j", unit=1),
        ),
        "kernel.added info j",
    ),
    "added, but not for a GPU that runs only half": (
        gpu("sm_75", both_kernels("sm_90")),
        gpu("sm_75", image("sm_90", "k", "j", "i")),
        "kernel.added info i",
    ),
    "nor for one that was dropped": (
        gpu("sm_75", "sm_90"),
        gpu(both_kernels("sm_90")),
        "kernel.added info j; target.removed breaking sm_75",
    ),
    "the second copy spills": (copies(0), copies(9), "kernel.resources warning k"),
    "in an object too": (
        copies(0, relocatable=True),
        copies(9, relocatable=True),
        "kernel.resources warning k",
    ),
    "the first copy went": (
        copies(9),
        spirv(kernel(spills=9), sha256="2"),
        "image.regrouped info spir64",
    ),
    "only the old side has figures": (spirv(kernel(spills=9)), spirv(), ""),
    "only the new side": (spirv(), spirv(kernel(spills=9)), ""),
    "bitcode on both sides": (
        spirv(format="bitcode"),
        spirv(format="bitcode", requires=DOUBLE_PRECISION),
        NEEDS_FP64,
    ),
    "two formats after the link": (
        spirv(format="spirv"),
        spirv(requires=DOUBLE_PRECISION),
        f"{NEEDS_FP64}; {REPACKED} format",
    ),
    "bitcode that has been linked": (
        spirv(format="bitcode", properties=OPTIMISED),
        spirv(requires=DOUBLE_PRECISION, properties=OPTIMISED),
        f"{NEEDS_FP64}; {REPACKED} format",
    ),
}


@rows(KERNELS)
def test_kernels(row):
    verify(row)
