"""Verdicts on device code."""

import hashlib

import pytest

from tests.support.builders import SAMPLES, device_code, offload_binary, spirv

LOST_OR_GAINED = (
    "kernel.removed",
    "kernel.added",
    "kernel.renamed",
    "kernel.target-lost",
    "target.removed",
    "target.added",
)
SCALE = "_ZTS5Scale"


@pytest.fixture
def against(diff):
    def compare(path, base="base.so", *flags):
        return diff((SAMPLES / path).with_name(base), SAMPLES / path, *flags)

    return compare


@pytest.mark.parametrize(
    ("path", "rules"),
    [
        ("sycl/rebuilt.so", set()),
        ("sycl/relr-nosections.so", {"dependency.changed"}),
        ("sycl/lld-stripped.so", {"export.model"}),
        ("sycl/compressed.so", {"image.repackaged"}),
        ("sycl/split.so", {"image.regrouped"}),
        ("sycl/options.so", {"image.options"}),
        ("cuda/zstd.so", {"image.repackaged"}),
        ("cuda/lz4.so", {"image.repackaged"}),
        ("hip/ccob2-zstd.so", {"image.repackaged"}),
        ("hip/ccob3-zstd.so", {"image.repackaged"}),
    ],
)
def test_exactly(against, path, rules):
    result = against(path)
    assert (result.status, result.rules) == (0, rules)


@pytest.mark.parametrize("path", ["hip/clang19.so", "openmp/clang19.so", "sycl/newdriver.so"])
def test_another_compiler_loses_nothing(against, path):
    result = against(path)
    assert (result.status, result.changes(*LOST_OR_GAINED)) == (0, [])


def test_fp64_is_for_scale_alone(against):
    assert [
        (c["subject"], c["new"])
        for c in against("sycl/fp64.so").changes("kernel.requirement-added")
    ] == [(SCALE, "fp64")]


def test_equal_spirv_proves_a_rename(against):
    result = against("sycl/kernels.so")
    assert [(c["old"], c["new"]) for c in result.changes("kernel.renamed")] == [
        (SCALE, "_ZTS7Rescale")
    ]
    assert (result.subjects("kernel.removed"), result.subjects("kernel.added")) == (
        [],
        ["_ZTS6Negate"],
    )
    assert "demo_negate" in result.subjects("export.added")


@pytest.mark.parametrize("model", ["cuda", "hip"])
def test_equal_code_proves_a_rename(against, model):
    result = against(f"{model}/renamed.so")
    assert [(c["old"], c["new"]) for c in result.changes("kernel.renamed")] == [
        ("_Z5scaleIdEvPT_S0_", "_Z8scale_byIdEvPT_S0_")
    ]
    assert (result.subjects("kernel.added"), result.subjects("kernel.removed")) == (
        ["_Z7clamp01Pf"],
        [],
    )


def test_fatbin_only_containers(against):
    result = against("sycl/after.syclfb", "before.syclfb")
    assert [(c["old"], c["new"]) for c in result.changes("image.options")] == [("-g", "-O2")]
    assert (result.subjects("kernel.added"), result.subjects("target.empty")) == (
        ["_ZTS4Fill"],
        ["_ZTS4Tile"],
    )


@pytest.mark.parametrize(
    ("model", "target"), [("cuda", "sm_75"), ("hip", "gfx90a:xnack+"), ("openmp", "gfx90a")]
)
def test_dropped_architecture_is_one_finding(against, model, target):
    result = against(f"{model}/arch-dropped.so")
    assert (
        result.status,
        [(f["rule"], f["severity"]) for f in result.findings()],
        result.subjects(),
    ) == (1, [("target.removed", "breaking")], [target])


def test_dropped_ptx(against):
    result = against("cuda/ptx-dropped.so")
    assert (result.status, result.rules) == (1, {"target.removed", "target.fallback-lost"})
    assert "B200" in result.changes("target.removed")[0]["detail"]


@pytest.mark.parametrize(
    ("gone", "left", "severity"),
    [
        ("sm_86", "sm_80", "warning"),
        ("sm_80", "sm_86", "breaking"),
        ("sm_90", "sm_89", "breaking"),
        ("sm_90", "compute_80", "warning"),
        ("sm_75", "compute_80", "breaking"),
        ("sm_103", "sm_100f", "warning"),
        ("sm_103", "sm_100a", "breaking"),
        ("sm_120", "compute_100f", "breaking"),
        ("sm_100", "compute_90a", "breaking"),
        ("sm_87", "sm_80", "breaking"),  # Tegra
        ("sm_101", "sm_100", "breaking"),
        ("gfx1101", "gfx11-generic", "warning"),
        ("gfx90a", "gfx9-generic", "breaking"),
        ("gfx11-generic", "gfx1100", "breaking"),
        ("gfx12-generic", "gfx1200 gfx1201", "info"),
        ("gfx90a:xnack+", "gfx90a", "info"),
        ("gfx90a", "gfx90a:xnack+", "breaking"),
        ("gfx90a", "gfx90a:xnack+ gfx90a:xnack-", "info"),
        ("spir64_gen", "spir64", "warning"),
        ("spir64", "spir64_gen", "warning"),  # `runs` cannot tell, before or after.
    ],
)
def test_coverage(diff, write, gone, left, severity):
    kept = {target: ["k"] for target in left.split()}
    [finding] = diff(
        write("a", device_code(kept | {gone: ["k"]})), write("b", device_code(kept))
    ).findings("target.removed")
    assert finding["severity"] == severity


def test_a_fallback_must_hold_every_kernel(diff, write):
    old = device_code({"sm_90": ["j", "k"], "sm_80": ["j", "k"], "compute_80": ["k"]})
    result = diff(
        write("a", old), write("b", device_code({"sm_80": ["j", "k"], "compute_80": ["k"]}))
    )
    assert result.status == 1
    assert "1 kernel lost on Hopper (H100" in result.changes("target.removed")[0]["detail"]


def test_partial_coverage(diff, write):
    old = device_code({"sm_80": ["j", "k"], "sm_90": ["j", "k"]})
    result = diff(
        write("a", old),
        write("b", device_code({"sm_80": ["k"], "sm_90": ["j", "k"], "sm_100": ["j"]})),
    )
    assert [(c["subject"], c["scope"]) for c in result.changes("kernel.target-lost")] == [
        ("j", "sm_80")
    ]
    assert [c["detail"] for c in result.changes("target.added")] == [
        "Blackwell (B200, B300), Rubin; for only 1 of 2 kernels"
    ]


def test_a_device_of_an_intel_archive(against):
    result = against("opencl/tgllp.zebin", "three-devices.ar")
    assert (result.status, result.subjects("target.removed")) == (0, ["64.12.10.0", "64.12.60.7"])
    # The zebin that is left has its SPIR-V in it, which the driver compiles for another GPU.
    assert all("(JIT)" in change["detail"] for change in result.changes("target.removed"))


def test_position_means_nothing(diff, write):
    entries = [(spirv(name), {"triple": "spir64"}) for name in "abc"]
    assert (
        diff(
            write("a", offload_binary(*entries)), write("b", offload_binary(*entries[::-1]))
        ).findings()
        == []
    )


def test_one_change_in_all_images(diff, write):
    old, new = (
        write(
            level,
            offload_binary(
                *(
                    (spirv(f"k{n}"), {"triple": "spir64", "compile-opts": f"-{level}"})
                    for n in range(768)
                )
            ),
        )
        for level in ("O3", "O2")
    )
    [finding] = diff(old, new).findings()
    assert (finding["message"], len(finding["changes"])) == (
        "compile options -O3 -> -O2 in all 768 images",
        1,
    )


def test_openmp_from_another_checkout(diff, write):
    moved = (SAMPLES / "openmp/base.so").read_bytes().replace(b"_fe00_5100bc_", b"_0801_77aa01_")
    result = diff(SAMPLES / "openmp/base.so", write("base.so", moved), "--fail-on", "warning")
    assert (result.status, result.changes(*LOST_OR_GAINED)) == (0, [])


def test_resources(against):
    hip = {c["scope"]: c["new"] for c in against("hip/heavier.so").changes("kernel.resources")}
    assert (hip["gfx1100"]["registers"], hip["gfx1100"]["spills"], hip["gfx1100"]["scratch"]) == (
        192,
        20,
        84,
    )
    assert hip["gfx90a:xnack+"] == {
        "registers": 128,
        "scalar_registers": 16,
        "spills": 111,
        "scratch": 448,
    }
    cuda = against("cuda/heavier.so", "base.so", "--fail-on", "warning")
    assert {c["scope"]: c["new"] for c in cuda.changes("kernel.resources")} == {
        "sm_75": {"registers": 56},
        "sm_90": {"registers": 56, "scratch": 192},
    }
    assert (cuda.status, set(cuda.subjects("kernel.resources"))) == (1, {"_Z6windowPVKfPfi"})


def test_what_a_device_link_did(against):
    assert against("opencl/unlinked.bc", "linked.bc").subjects("image.unresolved") == ["lib_rsqrt"]
    linked = against("opencl/linked.bc", "unlinked.bc")
    assert "image.unresolved" not in linked.rules  # sqrt is the driver's
    assert {c["subject"] for c in linked.changes() if c["new"] == "defined"} == {
        "lib_rsqrt",
        "lib_cube",
    }


def test_fast_math(against):
    changes = against("opencl/fast-math.bc", "unlinked.bc").changes("image.fp-mode")
    gained = [
        "denormal-fp-math-f32=preserve-sign,preserve-sign",
        "less-precise-fpmad",
        "no-infs-fp-math",
        "no-nans-fp-math",
        "no-signed-zeros-fp-math",
    ]
    assert {c["subject"]: c["new"] for c in changes} == {"saxpy": gained, "normalise": gained}


def test_spirv_requirements(against):
    result = against("opencl/native64-extra.spv", "native64.spv")
    assert result.subjects("kernel.added") == ["widen"]
    assert {c["new"] for c in result.changes("kernel.requirement-added")} == {
        "fp64",
        "work-group size 128x1x1",
    }


def test_container_beside_a_linked_library(against):
    result = against("sycl/after.syclfb", "split.dll")
    assert (result.changes("export.removed", "kernel.removed"), result.json["gaps"]) == ([], [])


def test_extract(run, tmp_path):
    assert run("extract", SAMPLES / "sycl/compressed.so", "-o", "out").status == 0
    [path] = (tmp_path / "out").iterdir()
    assert (path.suffix, hashlib.sha256(path.read_bytes()).hexdigest()[:12]) == (
        ".spv",
        "d764990ff57f",
    )
    path.write_text("mine")
    again = run("extract", SAMPLES / "sycl/compressed.so", "-o", "out")
    assert (again.status, path.read_text(), list(path.parent.iterdir())) == (2, "mine", [path])
    assert run("extract", SAMPLES / "sycl/compressed.so", "-o", "out", "--force").status == 0
    assert path.stat().st_size == 2372


def test_extract_takes_no_path_from_the_file(run, write, tmp_path):
    run(
        "extract",
        write("a", offload_binary((spirv("k"), {"arch": "gfx/../../../x"}))),
        "-o",
        "in/out",
    )
    assert [path.parent.name for path in tmp_path.rglob("*.spv")] == ["out"]
