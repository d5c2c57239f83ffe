"""A kernel's parameters and launch limits."""

import pytest
from msgspec.structs import replace

from offscope.model import AS_DATA, File, Recorded, Section
from tests.support.records import gpu, image, kernel, so
from tests.support.verdicts import accept, briefly, comparison, having, rows, verify

BREAKING, HARMLESS = "kernel.signature breaking", "kernel.signature info"
LIMITED, ACCEPTED = "kernel.launch warning", "kernel.launch accepted"
RESOURCES = "kernel.resources warning"


def taking(parameters, name="k", total=None):
    facts = {"parameter bytes": total} if total else None
    return replace(kernel(name, facts=facts), parameters=tuple(parameters.split()))


def cubin(*kernels, target="sm_90", **fields):
    return image(target, *kernels, format="cubin", **fields)


def ptx(*kernels):
    return image("compute_90", *kernels, format="ptx")


def alone(*images):
    return File(path="k.fatbin", format="cuda-fatbin", images=images)


def retyped(old, new, kind="spirv"):
    return [alone(image("spir64", taking(side), format=kind)) for side in (old, new)]


def widened(make=alone, name="k", **fields):
    return [make(cubin(taking(f"b{8 * n}", name, total=n), **fields)) for n in (4, 8)]


def with_sections(*names):
    return lambda found: gpu(found, sections=tuple(Section(name, 8) for name in names))


def limited(*requires, kind="cubin", target="sm_90", **resources):
    return alone(image(target, kernel(requires=requires, **resources), format=kind))


def bounded(threads, **fields):
    return limited(f"launch bound {threads}", **fields)


def in_a_library(registers):
    return gpu(cubin(kernel("_Z1kv", registers=registers)))


def before_parameters(file):
    return having(file, records=[fact for fact in Recorded if fact is not Recorded.LAUNCH])


SIGNATURES = {
    "widened": (*widened(), BREAKING),
    "one more": (*retyped("ptr", "ptr ptr"), BREAKING),
    "one fewer": (*retyped("ptr ptr", "ptr"), BREAKING),
    "the first": (*retyped("", "ptr"), BREAKING),
    "swapped": (*retyped("i32 f32", "f32 i32"), BREAKING),
    "a buffer became local memory": (*retyped("ptr", "local"), BREAKING),
    "a pointer became a number": (*retyped("ptr", "i64"), BREAKING),
    "PTX no longer shows that it is a pointer": (*retyped("ptr", "i64", "ptx"), ""),
    "one side has only the sizes": (*retyped("ptr f32x3", "b64 b128"), ""),
    "local memory has no size": (*retyped("b64", "local"), BREAKING),
    "a type that is not known": (*retyped("ptr ?", "ptr b64"), ""),
    "one side does not list them": (alone(cubin("k")), alone(cubin(taking("b32"))), ""),
    "only the alignment changed": (
        alone(cubin(taking("b32 b128", total=20))),
        alone(cubin(taking("b32 b128", total=32))),
        "image.property info",
    ),
    "two kernels of one name changed places": (
        alone(cubin(taking("b32"), sha256="1"), cubin(taking("b64"), sha256="2")),
        alone(cubin(taking("b64"), sha256="3"), cubin(taking("b32"), sha256="4")),
        "kernel.code info; image.code info",
    ),
    "a mangled name in a file of device code": (*widened(name="_Z1k1S"), BREAKING),
    "a stub serves it": (*widened(with_sections(".nv_fatbin"), container="cuda-fatbin"), HARMLESS),
    "a fatbin among plain data": (
        *widened(with_sections(".rodata"), container="cuda-fatbin"),
        BREAKING,
    ),
    "a cubin as data": (*widened(gpu, container=AS_DATA), BREAKING),
    "the same, with a mangled name": (*widened(gpu, "_Z1k1S", container=AS_DATA), HARMLESS),
    "the same, with an exported stub": (
        *widened(lambda found: so("k", images=(found,)), container=AS_DATA),
        HARMLESS,
    ),
    "a SYCL kernel": (*widened(name="_ZTS1K", model="sycl"), HARMLESS),
    "an OpenMP region": (*widened(name="__omp_offloading_1_2_f_l3"), HARMLESS),
    "split from a library": (*widened(owner="libk.so#0"), HARMLESS),
    "a private file": (*widened(), HARMLESS, {"policy": {"private": ["*.fatbin"]}}),
    "a private kernel": (*widened(), HARMLESS, {"policy": {"private": ["k"]}}),
    "accepted under its former rule": (
        *widened(),
        "kernel.signature accepted",
        accept("image.property", subject="k"),
    ),
    "a swap was never reported, so never accepted": (
        *retyped("i32 f32", "f32 i32"),
        f"{BREAKING}; policy.stale warning",
        accept("image.property"),
    ),
    "the former rule's severity hides no break": (
        *widened(),
        BREAKING,
        {"policy": {"severity": {"image.property": "warning"}}},
    ),
    "an older snapshot has only their bytes": (
        before_parameters(alone(cubin(kernel(facts={"parameter bytes": 4})))),
        widened()[1],
        "image.property info",
    ),
}

LAUNCHES = {
    "a first bound": (limited(), bounded(256), LIMITED),
    "a lower bound": (bounded(256), bounded(128), LIMITED),
    "a higher bound": (bounded(128), bounded(256), "kernel.launch info"),
    "the same bound in another shape": (bounded(256), bounded("16x16x1"), ""),
    "a bound that the registers set before": (
        limited(registers=128),
        bounded(512, registers=128),
        "kernel.launch info",
    ),
    "the bound went": (bounded(256), limited(), "kernel.requirement-removed info"),
    "the bound went, and the registers rose": (
        bounded(1024, registers=64),
        limited(registers=65),
        f"{LIMITED}; kernel.resources info",
    ),
    "more registers": (limited(registers=10), limited(registers=126), f"{LIMITED}; {RESOURCES}"),
    "768 to 640 threads, for anyone": (
        limited(registers=79),
        limited(registers=82),
        f"{LIMITED}; kernel.resources info",
    ),
    "768 to 640, for its own host code": (
        in_a_library(79),
        in_a_library(82),
        "kernel.launch info; kernel.resources info",
    ),
    "640 to 512, likewise": (
        in_a_library(96),
        in_a_library(97),
        "kernel.launch info; kernel.resources info",
    ),
    "1,024 to 896, likewise": (
        in_a_library(64),
        in_a_library(65),
        f"{LIMITED}; kernel.resources info",
    ),
    "more, within the bound": (bounded(256, registers=10), bounded(256, registers=126), RESOURCES),
    "more, within a step": (limited(registers=97), limited(registers=128), "kernel.resources info"),
    "fewer": (limited(registers=65), limited(registers=64), "kernel.resources info"),
    "AMD's registers limit no block": (
        limited(kind="amdgpu", registers=64),
        limited(kind="amdgpu", registers=65),
        "kernel.resources info",
    ),
    "AMD's bound": (limited(kind="amdgpu"), bounded(256, kind="amdgpu"), LIMITED),
    "a first bound in SPIR-V": (limited(kind="spirv"), bounded(2048, kind="spirv"), LIMITED),
    "a size became required": (bounded(256), limited("work-group size 256x1x1"), LIMITED),
    "another size": (limited("work-group size 64"), limited("work-group size 128"), LIMITED),
    "the same size": (limited("work-group size 64"), limited("work-group size 64x1x1"), ""),
    "a bound in its place": (limited("work-group size 64"), bounded(256), "kernel.launch info"),
    "a cluster size": (limited(), limited("cluster size 2x1x1"), LIMITED),
    "any cluster": (limited(), limited("cluster launch"), LIMITED),
    "smaller clusters": (limited("cluster bound 4"), limited("cluster bound 2"), LIMITED),
    "larger ones": (limited("cluster bound 2"), limited("cluster bound 4"), "kernel.launch info"),
    "no cluster": (limited("cluster size 2x1x1"), limited(), "kernel.requirement-removed info"),
    "a bound, accepted under its former rule": (
        limited(),
        bounded(256),
        ACCEPTED,
        accept("kernel.requirement-added", subject="k", scope="sm_90"),
    ),
    "a higher one too": (bounded(128), bounded(256), ACCEPTED, accept("kernel.requirement-added")),
    "registers, likewise": (
        limited(registers=10),
        limited(registers=126),
        f"{ACCEPTED}; kernel.resources accepted",
        accept("kernel.resources"),
    ),
    "a cluster was never reported, so never accepted": (
        limited(),
        limited("cluster size 2x1x1"),
        f"{LIMITED}; policy.stale warning",
        accept("kernel.requirement-added"),
    ),
    "the former rule's severity holds on": (
        limited(),
        bounded(256),
        "kernel.launch breaking",
        {"policy": {"severity": {"kernel.requirement-added": "breaking"}}},
    ),
    "an older snapshot did not see these": (
        before_parameters(limited()),
        limited("cluster size 1x1x1", "work-group size 32x2x1"),
        "",
    ),
    "it did see bounds": (before_parameters(limited()), bounded(256), LIMITED),
    "and the size in PTX": (
        before_parameters(limited("work-group size 64x1x1", kind="ptx")),
        limited("work-group size 32x1x1", kind="ptx"),
        LIMITED,
    ),
}


@rows(SIGNATURES)
def test_signatures(row):
    verify(row, words=briefly)


@rows(LAUNCHES)
def test_launches(row):
    verify(row, words=briefly)


def test_a_cubin_and_its_ptx_are_one_change_with_the_types_of_the_ptx():
    old = alone(cubin(taking("b64 b32")), ptx(taking("ptr f32")))
    new = alone(cubin(taking("b64 b64")), ptx(taking("ptr f64")))
    (finding,) = comparison(old, new).findings
    assert [(c.old, c.new) for c in finding.changes] == [(["ptr", "f32"], ["ptr", "f64"])]


@pytest.mark.parametrize(("threads", "severity"), [(512, "info"), (256, "warning")])
def test_a_bound_does_to_ptx_what_it_does_to_the_cubin(threads, severity):
    def fatbin(*requires):
        return alone(
            cubin(kernel(requires=requires, registers=128)), ptx(kernel(requires=requires))
        )

    (finding,) = comparison(fatbin(), fatbin(f"launch bound {threads}")).findings
    assert finding.severity == severity
    assert [(change.old, change.new) for change in finding.changes] == [(512, threads)]
