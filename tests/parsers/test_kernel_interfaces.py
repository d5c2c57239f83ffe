"""Kernels' parameters and launch limits, as each format states them."""

import runpy
import shutil
import struct
from pathlib import Path

import pytest

import offscope
from offscope.names.parameters import by_value, size_of
from offscope.parsers.images import ptx, spirv
from offscope.parsers.window import Window
from tests.support.builders import SAMPLES


def kernels(name):
    file = offscope.load(SAMPLES / name).files[0]
    assert not file.gaps
    return {kernel.name: kernel for image in file.images for kernel in image.kernels}


# The lists are those of the samples' sources.
@pytest.mark.parametrize(
    ("sample", "name", "expected"),
    [
        ("launch/limits.cubin", "scalars", "b64 b8 b16 b32 b64 b32 b64"),
        ("launch/limits.cubin", "by_value", "b64 b192"),
        ("launch/limits.cubin", "large", "b64 b40000"),
        ("launch/limits.cubin", "nothing", ""),
        ("launch/limits.ptx", "scalars", "ptr i8 i16 i32 i64 f32 f64"),
        ("launch/limits.ptx", "by_value", "ptr b192"),
        ("launch/limits.ptx", "nothing", ""),
        ("hip/kernels.gfx90a.hsaco", "saxpy", "b32 ptr ptr"),
        ("launch/kinds.hsaco", "kinds", "ptr local i8 i64 f32x3 b192 b40 image sampler"),
        ("launch/kinds.spv", "kinds", "ptr local i8 i64 f32x3 b192 b40 image sampler"),
        ("launch/kinds.zebin", "kinds", "ptr local i8 i64 f32x3 b192 b40 image sampler"),
        ("opencl/native32.spv", "saxpy", "f32 ptr32 ptr32"),
        ("opencl/translator64.spv", "saxpy", "f32 ptr ptr"),
        ("opencl/tgllp.zebin", "saxpy", "f32 ptr ptr"),
        ("opencl/three-devices.ar", "saxpy", "f32 ptr ptr"),
        ("opencl/tgllp.patchtokens", "saxpy", "f32 ptr ptr"),
        ("sycl/base.so", "_ZTS5Scale", "ptr f32"),
    ],
)
def test_parameters(sample, name, expected):
    assert kernels(sample)[name].parameters == tuple(expected.split())


@pytest.mark.parametrize("sample", ["launch/limits.cubin", "launch/limits.ptx"])
def test_limits(sample):
    found = {name: kernel.requires for name, kernel in kernels(sample).items() if kernel.requires}
    assert found == {
        "bounded": ("launch bound 256x1x1",),
        "bounded_oddly": ("launch bound 100x1x1",),
        "bounded_beyond": ("launch bound 2048x1x1",),
        "clustered": ("cluster size 2x1x1",),
        "any_cluster": ("cluster launch",),
        "small_clusters": ("cluster bound 2", "launch bound 128x1x1"),
        "exact": ("cluster size 1x1x1", "work-group size 32x2x1"),
    }


@pytest.mark.parametrize(
    ("kind", "sample", "count", "tools"),
    [
        ("cubin", "launch/limits.cubin", 13, "cuobjdump"),
        ("ptx", "launch/limits.ptx", 13, "cuobjdump ptxas"),
        ("amdgpu", "launch/kinds.hsaco", 1, "llvm-readelf"),
        ("spirv", "launch/kinds.spv", 1, "spirv-dis"),
        ("spirv", "opencl/translator64.spv", 2, "spirv-dis"),
        ("zebin", "launch/kinds.zebin", 1, ""),
        ("zebin", "opencl/tgllp.zebin", 2, ""),
    ],
)
def test_against_other_tools(kind, sample, count, tools, tmp_path):
    if missing := [tool for tool in tools.split() if not shutil.which(tool)]:
        pytest.skip(f"it needs {' and '.join(missing)}")
    trials = runpy.run_path(str(SAMPLES.parents[1] / "scripts/parameter_trials.py"))
    found = trials["outcomes"](kind, Path(shutil.copy(SAMPLES / sample, tmp_path)))
    del found["of them with limits"]
    assert found == {"right": count}


def test_ptx_that_says_what_is_a_pointer_and_ptx_that_does_not():
    text = b""".version 8.0
.target sm_90
.entry k(.param .u64 .ptr .global .align 4 a, .param .u64 .ptr .shared .align 1 b,
         .param .b32 c, .param .texref d, .param .u64 e, .param .s16 f[3])
{ ld.param.u64 %rd1, [e]; ret; }
.func f() { cvta.to.global.u64 %rd2, %rd1; }
"""
    (kernel,) = ptx.read(Window(text)).image.kernels
    assert kernel.parameters == ("ptr", "local", "b32", "image", "i64", "b48")


def module(*instructions, modes=()):
    """Its kernel `k` has the id 1, and the function type 2."""
    head = [(17, 4), (14, 2, 2), (15, 6, 1, ord("k")), *modes]
    body = [(54, 3, 1, 0, 2), (248, 99), (253,), (56,)]
    words = [0x07230203, 0x10400, 0, 100, 0]
    for opcode, *operands in (*head, (19, 3), *instructions, *body):
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return spirv.read(Window(struct.pack(f"<{len(words)}I", *words))).image.kernels[0]


def test_a_spirv_size_that_is_given_by_constants():
    integer, eight, one = (21, 4, 32, 0), (43, 4, 5, 8), (43, 4, 6, 1)
    kernel = module(integer, eight, one, (33, 2, 3), modes=[(331, 1, 38, 5, 5, 6)])
    assert kernel.requires == ("work-group size 8x8x1",)


def test_intels_largest_work_group():
    assert module((33, 2, 3), modes=[(16, 1, 5893, 64, 2, 1)]).requires == ("launch bound 64x2x1",)


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        ([(4417, 4, 5)], "ptr"),
        ([(30, 5, 5), (32, 4, 7, 5)], "?"),
        ([(21, 5, 32, 0), (28, 6, 5, 77), (32, 4, 7, 6)], "?"),
        ([], "?"),
    ],
    ids=["untyped pointer", "struct that holds itself", "array of no known length", "undeclared"],
)
def test_odd_spirv_types(types, expected):
    assert module(*types, (33, 2, 3, 4)).parameters == (expected,)


def test_a_type_name_counts_only_if_its_size_agrees():
    assert [by_value("uint4", 16), by_value("long", 4), by_value("real", 8)] == [
        "i32x4",
        "b32",
        "b64",
    ]
    assert [size_of("f32x3"), size_of("ptr32"), size_of("local")] == [16, 4, None]
