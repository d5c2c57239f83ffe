"""Device code that is in no ordinary container: as data, concatenated, in kpack files, as source."""

import hashlib
import json
import struct

import msgpack
import pytest

import offscope
from offscope.parsers.limits import zstd
from tests.support.builders import SAMPLES, host_with
from tests.support.records import gpu, image, saved

BIN = SAMPLES / "gpu/bin"
CUBIN = next((SAMPLES / "cuda").glob("*.cubin")).read_bytes()
HSACO = next((SAMPLES / "hip").glob("*.hsaco")).read_bytes()
SPIRV = (SAMPLES / "opencl/translator64.spv").read_bytes()
FATBIN = (BIN / "sm80+ptx80.fatbin").read_bytes()


def read(write, sections):
    return offscope.load(write("libk.so", host_with(sections))).files[0]


@pytest.mark.parametrize("offset", [0, 1, *range((1 << 18) - 4, 1 << 18)])
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("code", [CUBIN, HSACO, SPIRV], ids=["cubin", "hsaco", "spirv"])
def test_code_kept_as_data(write, code, packed, offset):
    stored = zstd.compress(code) if packed else code
    file = read(write, {".rodata": b"x" * offset + stored + stored + b"\1\2 and more data"})
    assert [image.sha256 for image in file.images] == [hashlib.sha256(code).hexdigest()] * 2
    assert all(image.kernels for image in file.images)
    assert file.gaps == ()


def test_a_fatbin_is_counted_once(write):
    for sections in ({".rodata": FATBIN}, {".rodata": FATBIN, ".nvFatBinSegment": bytes(24)}):
        assert sorted(i.target for i in read(write, sections).images) == ["compute_80", "sm_80"]


def test_data_that_only_starts_like_code(write):
    starts = CUBIN[:64], SPIRV[:40], FATBIN[:16], b"\x28\xb5\x2f\xfd", zstd.compress(b"text" * 99)
    file = read(write, {".rodata": b"".join(start + bytes(9) for start in starts)})
    assert (file.images, file.gaps) == ((), ())


def test_concatenated_entries_are_opened():
    [file] = offscope.load(BIN / "sm80+sm86+sm89+sm90+sm100+ptx80+ptx90-concat-cu135.fatbin").files
    found = {image.target: [kernel.name for kernel in image.kernels] for image in file.images}
    targets = "sm_80 sm_86 sm_89 sm_90 sm_100 compute_80 compute_90".split()
    assert found == {target: ["probe"] for target in targets}


def test_a_snapshot_from_before_that_was_possible(diff, write):
    old = json.loads(saved(gpu(image("kind256_0", ""), path="k", type=None))) | {"records": []}
    result = diff(write("old.json", json.dumps(old)), BIN / "sm80+sm90-concat-cu135.fatbin")
    assert result.changes("target.removed", "target.added") == []
    assert any("was not compared" in note for note in result.json["notes"])


def test_an_entry_of_an_unknown_kind_is_a_gap(diff, write):
    result = diff(BIN / "sm80+ptx80.fatbin", write("new", FATBIN[:16] + b"\0\x04" + FATBIN[18:]))
    assert (result.status, result.changes("target.removed")) == (2, [])
    assert "unknown kind (0x400)" in result.err


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (b"#version 450\nlayout (binding = 0) buffer blob { float data[]; };", "GLSL"),
        (b"#include <metal_stdlib>\nusing namespace metal; kernel void k() {}", "Metal source"),
        (b"__kernel void scale(__global float *x) { x[0] *= 2; }", "OpenCL C"),
        (b'extern "C" __global__ void scale(float *x) { x[0] *= 2; }', "CUDA or HIP source"),
    ],
)
def test_embedded_sources_are_named(run, write, text, language):
    old, new = (
        write(n, host_with({".rodata": text + end})) for n, end in (("a", b""), ("b", b";"))
    )
    report = run("diff", old, new).out
    assert f"embedded {language} changed" in report
    assert "Device code: none" not in report


def kpack(name, target, packed):
    """Laid out as ROCm/rocm-kpack describes it."""
    index = {"toc": {f"{name}#0": {target: {"type": "hsaco", "ordinal": 0}}}}
    blob = HSACO
    if packed:
        blob = struct.pack("<II", 1, len(frame := zstd.compress(HSACO))) + frame
        index |= {"compression_scheme": "zstd-per-kernel", "zstd_offset": 64}
    else:
        index |= {"compression_scheme": "none", "blobs": [{"offset": 64, "size": len(blob)}]}
    return struct.pack("<4sIQ48x", b"KPAK", 1, 64 + len(blob)) + blob + msgpack.packb(index)


@pytest.mark.parametrize("packed", [False, True])
def test_a_split_library(run, diff, write, packed):
    marker = {"kernel_name": "lib/libk.so", "kpack_search_paths": ["../.kpack/k_@GFXARCH@.kpack"]}
    library = host_with({".rocm_kpack_ref": msgpack.packb(marker) + bytes(3)})
    places = {"both": (".kpack", ".kpack"), "one": (".kpack",), "moved": (".kpack", "elsewhere")}
    for build, folders in (places | {"none": ()}).items():
        write(f"{build}/lib/libk.so", library)
        for folder, target in zip(folders, ("gfx90a", "gfx942"), strict=False):
            write(f"{build}/{folder}/k_{target}.kpack", kpack("lib/libk.so", target, packed))
    statuses = [run("runs", build, "--gpu", "MI300X").status for build in (*places, "none")]
    assert statuses == [0, 1, 1, 2]
    assert diff("both", "one").subjects("file.removed") == [".kpack/k_gfx942.kpack"]
    moved = diff("both", "moved")
    assert [finding["severity"] for finding in moved.findings()] == ["breaking", "warning"]
    assert moved.subjects("target.removed") == ["gfx942"]
