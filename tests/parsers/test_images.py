"""Reading device code. Answers: the READMEs in samples/, from the vendors' tools."""

import struct
from collections import Counter

import pytest

from tests.support import builders
from tests.support.builders import SAMPLES

GRF = "-ftarget-register-alloc-mode=pvc:-ze-intel-enable-auto-large-GRF-mode"
FILL, SCALE, TILE = "_ZTS4Fill", "_ZTS5Scale", "_ZTS4Tile"
BASE = [([FILL, TILE, SCALE], 2372, "d764990ff57f")]
SPLIT = [
    ([SCALE], 1076, "4d4db115f130"),
    ([TILE], 1308, "43d66b26cc77"),
    ([FILL], 980, "e476095bd013"),
]
SAXPY, DOUBLE, REVERSE = "saxpy", "_Z5scaleIdEvPT_S0_", "_Z12reverse_tilePi"


@pytest.fixture
def images(inspect):
    def read(path):
        file = inspect(SAMPLES / path)
        assert file["gaps"] == []
        return file["images"]

    return read


def names(image):
    return [kernel["name"] for kernel in image["kernels"]]


def figures(images, *keys):
    return {
        (i["target"], k["name"]): tuple(k["resources"][key] for key in keys)
        for i in images
        for k in i["kernels"]
        if "resources" in k
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *(
            (name, BASE)
            for name in "base.so rebuilt.so options.so compressed.so lld-stripped.so relr-nosections.so wrapped.o".split()
        ),
        ("kernels.so", [([FILL, TILE, "_ZTS6Negate", "_ZTS7Rescale"], 2696, "5a977448fb37")]),
        ("fp64.so", [([SCALE], 1060, "17de2ed34087"), ([FILL, TILE], 1756, "c41f2a7fbd44")]),
        (
            "split.so",
            [
                ([SCALE], 1052, "0570e338b008"),
                ([TILE], 1284, "fb8e3a49aadd"),
                ([FILL], 956, "5c139be1cdcf"),
            ],
        ),
        ("newdriver.so", [([FILL, TILE, SCALE], 1940, "5cd7d1ee566c")]),
        ("before.syclfb", SPLIT[:2]),
        *((name, SPLIT) for name in ("after.syclfb", "split.dll", "wrapped.obj")),
        ("v2.offload", [([FILL, TILE, SCALE], 2388, "0ab9f70d69ed"), SPLIT[0]]),
        ("fat-old.o", [([FILL, TILE, SCALE], 7028, "e860f9b5c426")]),
        ("fat-new.o", [([FILL, TILE, SCALE], 7028, "7db3282d0f39")]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_sycl_images(images, name, expected):
    found = images(f"sycl/{name}")
    assert [(names(i), i["size"], i["sha256"][:12]) for i in found] == expected
    assert {image["model"] for image in found} == {"sycl"}


def test_sycl_metadata(images):
    [image] = images("sycl/compressed.so")
    assert (image["target"], image["format"], image["compression"], image["stored_size"]) == (
        "spir64",
        "spirv",
        "zstd",
        861,
    )
    assert (image["compile_options"], image["link_options"]) == (GRF, "")
    sets = image["properties"]
    assert list(sets["SYCL/specialization constants"].values()) == [
        {"members": [{"id": 0, "offset": 0, "size": 4}], "default": "2a000000"}
    ]
    assert sets["SYCL/kernel param opt"] == {
        name: {"arguments": 2, "removed": gone}
        for name, gone in ((FILL, [1]), (TILE, [0]), (SCALE, []))
    }
    assert sets["SYCL/misc properties"] == {"optLevel": 2}


def test_sycl_requirements(images):
    found = {names(image)[0]: image for image in images("sycl/props.so")}
    assert {name: image["requires"] for name, image in found.items() if image["requires"]} == {
        "_ZTS6Atomic": ["atomic64"],
        "_ZTS4Half": ["fp16"],
    }
    assert found["_ZTS6Shaped"]["kernels"][0]["requires"] == [
        "sub-group size 16",
        "work-group size 2x4x8",
    ]
    constants = found["_ZTS4Spec"]["properties"]["SYCL/specialization constants"].values()
    assert [c["default"] for c in constants] == [struct.pack("<if", 3, 0.5).hex(), "07000000"]
    assert found["_ZTS6Global"]["properties"]["SYCL/device globals"] == {
        "_Z8counters": {"size": 16, "image scope": True}
    }


def test_post_link_files_equal_the_linked_library(images):
    def sets(image):
        return {
            name: list(items.values())
            for name, items in image["properties"].items()
            if items and name != "SYCL/program metadata"
        }

    table, linked = images("sycl/postlink/props.table"), images("sycl/props.so")
    assert {names(i)[0]: sets(i) for i in table[:5]} == {names(i)[0]: sets(i) for i in linked}
    assert names(table[5]) == ["_Z11props_twicei"]
    assert images("sycl/postlink/props_0.prop")[0]["properties"] == table[0]["properties"]
    assert names(images("sycl/postlink/props_0.sym")[0]) == ["_ZTS6Shaped"]


def test_a_table_stands_for_its_files_in_a_directory(run):
    assert [
        f["path"] for f in run("inspect", "--json", SAMPLES / "sycl/postlink").json["files"]
    ] == ["props.table"]


def test_aspect_numbering_that_cannot_be_told(inspect, diff, write):
    numbered = (
        "[SYCL/device requirements]\naspects=2|gAAAAAAAAAAHAAAA\n[SYCL/kernel names]\nk=1|1\n"  # 28
    )
    bare, old = write("a.prop", numbered), write("b.prop", "[SYCL/devicelib req mask]\n" + numbered)
    assert [inspect(path)["images"][0]["requires"] for path in (bare, old)] == [
        ["aspect 28"],
        ["atomic64"],
    ]
    assert "numbering of its aspects cannot be told" in diff(old, bare).json["notes"][0]


def test_other_sycl_containers(images):
    aot = images("sycl/aot.so")
    assert sorted((i["target"], i["size"]) for i in aot) == [
        ("spir64", 2372),
        ("spir64_gen", 3969),
        ("spir64_gen", 5960),
        ("spir64_x86_64", 6502),
    ]
    assert next(i for i in aot if i["size"] == 5960)["devices"] == ["64.12.0.0", "64.12.10.0"]
    assert [(names(i), i["size"], i["facts"]["triple"]) for i in images("sycl/upstream22.so")] == [
        (["_ZTS3One", "_ZTS3Two"], 848, "spirv64-unknown-unknown")
    ]
    assert [(len(i["kernels"]), i["size"]) for i in images("sycl/libmixed.a")] == [
        (5, 9584),
        (3, 7028),
    ]
    assert [(names(i), i["size"], i["target"]) for i in images("sycl/demo.syclbin")] == [
        ([SCALE], 896, "spir64"),
        ([TILE], 1068, "spir64"),
        ([FILL], 800, "spir64"),
    ]
    assert [
        (i["target"], i["compile_options"], i["link_options"]) for i in images("sycl/after.syclfb")
    ] == [("spir64", "-O2", "-cl-denorms-are-zero"), ("", "-O2", ""), ("spir64", "", "")]
    assert images("sycl/fat-new.o")[0]["compile_options"] == GRF


def test_syclbin_version_2(inspect, write):
    code, own = builders.spirv("k"), b"[SYCLBIN/ir module metadata]\ntype=1|0\n"
    container = builders.offload_binary(
        (b"[SYCLBIN/global metadata]\nstate=1|2\n", {"role": "global_metadata"}),
        (b"[SYCL/misc properties]\noptLevel=1|3\n", {"role": "am_metadata", "am_index": "0"}),
        (
            struct.pack("<Q", len(own)) + own + code,
            {"role": "ir", "am_index": "0", "triple": "spir64-unknown-unknown"},
        ),
        version=2,
    )
    [image] = inspect(write("a.syclbin", container))["images"]
    assert (names(image), image["size"], image["facts"]["state"]) == (["k"], len(code), 2)
    assert image["properties"] == {"SYCL/misc properties": {"optLevel": 3}}


def test_properties_in_an_offload_binary_are_found_by_content(inspect, write):
    keys = {
        "sycl-target": "spir64",
        "sycl-image-format": "2",
        "any key": "[SYCL/device requirements]\naspects=2|gAAAAAAAAAgBAAAA\n",
        "x": "y",
    }
    [image] = inspect(
        write("a.syclfb", builders.offload_binary((builders.spirv("k"), keys), version=2))
    )["images"]
    assert (image["requires"], image["facts"]["x"]) == (["fp64"], "y")


def test_a_later_offload_version_is_stepped_over(inspect, write):
    binary = builders.device_code({"spir64": ["k"]})
    file = inspect(write("a.out", binary[:4] + b"\3" + binary[5:] + binary))
    assert ([gap["reason"] for gap in file["gaps"]], len(file["images"])) == (["unsupported"], 1)


@pytest.mark.parametrize("name", ["base.so", "zstd.so", "lz4.so"])
def test_cuda(images, name):
    found = images(f"cuda/{name}")
    assert Counter(image["target"] for image in found) == {"sm_75": 2, "compute_90": 2, "sm_90": 2}
    table = {
        SAXPY: (10, 0, 380, 10, 0, 556),
        DOUBLE: (8, 0, 368, 8, 0, 544),
        REVERSE: (10, 512, 360, 10, 1536, 536),
        "_Z6windowPVKfPfi": (9, 0, 372, 12, 0, 548),
        "fill": (8, 0, 364, 10, 0, 540),
    }
    expected = {("sm_75", k): row[:3] for k, row in table.items()} | {
        ("sm_90", k): row[3:] for k, row in table.items()
    }
    assert figures(found, "registers", "shared", "constant") == expected
    assert [i["sha256"] for i in found] == [i["sha256"] for i in images("cuda/base.so")]
    assert {k["requires"][0] for i in found for k in i["kernels"] if k["name"] == REVERSE} == {
        "launch bound 128x1x1"
    }


def test_other_cuda_files(images):
    assert [i["target"] for i in images("cuda/suffixes.fatbin")] == [
        "sm_90",
        "compute_90a",
        "sm_90a",
        "compute_100f",
        "sm_100f",
        "sm_120a",
    ]
    assert [i["compile_options"] for i in images("cuda/options.fatbin")] == [
        "-O1 -maxrregcount=32",
        "",
    ]
    assert [
        (i["target"], i["format"], i["compile_options"]) for i in images("cuda/lto.fatbin")
    ] == [("lto_90", "lto-ir", "-ftz=0 -prec_div=1 -prec_sqrt=1 -fmad=1")]
    rdc = images("cuda/rdc.o")
    assert [(i["relocatable"], i["compression"], len(i["kernels"])) for i in rdc] == [
        (True, "zstd", 4)
    ] * 2
    assert (
        figures(rdc, "registers")["sm_90", "_Z6windowPVKfPfi"],
        figures(rdc, "shared")["sm_90", REVERSE],
    ) == ((24,), (512,))
    [cubin], [ptx] = images("cuda/kernels.sm_90.cubin"), images("cuda/kernels.ptx")
    assert (cubin["target"], cubin["producer"], ptx["target"], ptx["facts"]) == (
        "sm_90",
        "ptxas 13.0.88",
        "compute_90",
        {"PTX version": "9.0", "pointer width": 64},
    )
    assert names(cubin) == names(ptx) == sorted([SAXPY, DOUBLE, REVERSE, "_Z6windowPVKfPfi"])


def test_bare_cubins_keep_their_suffix(run, inspect, tmp_path):
    run("extract", SAMPLES / "cuda/suffixes.fatbin", "-o", "out")
    targets = [
        inspect(path)["images"][0]["target"] for path in sorted((tmp_path / "out").glob("*.cubin"))
    ]
    assert targets == ["sm_90", "sm_90a", "sm_100f", "sm_120a"]


def test_fatbin_in_a_data_section(inspect, write):
    fatbin = (SAMPLES / "cuda/options.fatbin").read_bytes()
    data = (fatbin[:40] + b"a false start" + fatbin).ljust(8192, b"\0")
    library = builders.dll("f", imports={"nvcuda.dll": ["cuInit"]}, padding=len(data)) + data
    assert [image["target"] for image in inspect(write("a.dll", library))["images"]] == [
        "compute_90",
        "sm_90",
    ]


@pytest.mark.parametrize("name", ["base.so", "ccob2-zstd.so", "ccob3-zstd.so", "clang19.so"])
def test_hip(images, name):
    table = {
        SAXPY: (3, 8, 3, 10, 0),
        DOUBLE: (3, 4, 3, 10, 0),
        REVERSE: (3, 2, 3, 10, 512),
        "_Z6windowPVKfPf": (6, 5, 5, 10, 0),
        "fill": (2, 3, 2, 10, 0),
    }
    expected = {("gfx1100", k): (*r[:2], r[4], 0) for k, r in table.items()} | {
        ("gfx90a:xnack+", k): (*r[2:], 0) for k, r in table.items()
    }
    found = images(f"hip/{name}")
    assert figures(found, "registers", "scalar_registers", "shared", "spills") == expected
    assert {image["facts"]["code object version"] for image in found} == {
        5 if name == "clang19.so" else 6
    }


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *(
            (f"hip/{name}.hipfb", "gfx11-generic/1 gfx90a:sramecc+:xnack-/1")
            for name in ("plain", "ccob1-zlib", "ccob2-zlib", "ccob3-zlib")
        ),
        *(
            (f"hip/{name}", "gfx1100/1 gfx90a:xnack+/1")
            for name in ("rdc-sections.o", "rdc.a", "rdc-new-driver.o", "text-bundle.ll")
        ),
        ("hip/clang15-cov3.hipfb", "gfx906/1"),
        ("hip/kernels.gfx90a.hsaco", "gfx90a:xnack+/4"),
        ("hip/base.dll", "gfx1100/4 gfx90a:xnack+/4 gfx1100/1 gfx90a:xnack+/1"),
        ("odd/two-compressed-bundles.so", "gfx1030/1 gfx906/1 gfx1100/1 gfx906/1"),
        ("openmp/base.so", "gfx90a/2 gfx1100/2"),
        ("openmp/clang19.so", "gfx90a/2 gfx1100/2"),
        ("openmp/arch-dropped.so", "gfx1100/2"),
        ("openmp/extra.so", "gfx90a/3 gfx1100/3"),
        ("openmp/mixed.so", "sm_90/2 gfx90a/2"),
        ("openmp/regions.o", "gfx1100/2 gfx90a/2"),
        ("opencl/amdgcn.bc", "gfx90a/2"),
        ("opencl/nvptx.bc", "sm_90/2"),
        ("opencl/wrapped.bc", "x86_64/2"),
        ("opencl/tgllp.patchtokens", "spir64_gen/2"),
    ],
)
def test_targets_and_kernel_counts(images, path, expected):
    assert (
        " ".join(f"{image['target']}/{len(image['kernels'])}" for image in images(path)) == expected
    )


@pytest.mark.parametrize(
    "path", ["hip/base.so", "hip/ccob3-zstd.so", "cuda/base.so", "openmp/base.so"]
)
def test_section_headers_stripped(inspect, images, write, path):
    stripped = bytearray((SAMPLES / path).read_bytes())
    stripped[0x28:0x30], stripped[0x3C:0x40] = bytes(8), bytes(4)
    assert [i["sha256"] for i in inspect(write("a.so", bytes(stripped)))["images"]] == [
        i["sha256"] for i in images(path)
    ]


def test_device_code_stored_outside_the_file(inspect, write):
    file = inspect(SAMPLES / "hip/base.so")
    section = next(s for s in file["sections"] if s["name"] == ".hip_fatbin")
    hollow = bytearray((SAMPLES / "hip/base.so").read_bytes())
    hollow[section["offset"] : section["offset"] + section["size"]] = bytes(section["size"])
    assert [(g["part"], g["reason"]) for g in inspect(write("a.so", bytes(hollow)))["gaps"]] == [
        ("images", "external")
    ]


def test_openmp(images):
    prefix = "__omp_offloading_fe00_5100bc_"
    found = images("openmp/base.so")
    assert {image["model"] for image in found} == {"openmp"}
    assert {
        (t, k.removeprefix(prefix)): v for (t, k), v in figures(found, "registers").items()
    } == {
        ("gfx90a", "amplify_l7"): (3,),
        ("gfx1100", "amplify_l7"): (3,),
        ("gfx90a", "clear_l12"): (2,),
        ("gfx1100", "clear_l12"): (1,),
    }


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize(
    ("made_by", "producer", "contracted"),
    [
        ("translator", "llvm-spirv (generator 6.14)", ["normalise"]),
        ("native", "LLVM SPIR-V back end (generator 43.22)", ["normalise", "saxpy"]),
    ],
)
def test_spirv(images, bits, made_by, producer, contracted):
    [image] = images(f"opencl/{made_by}{bits}.spv")
    assert (
        image["producer"],
        image["facts"]["SPIR-V version"],
        image["facts"]["pointer width"],
    ) == (producer, "1.4", bits)
    assert set(image["facts"]["capabilities"]) == {
        "Addresses",
        "Linkage",
        "Kernel",
        *["Int64"] * (bits == 64),
    }
    assert [name for name in image["undefined"] if not name.startswith("__spirv_BuiltIn")] == [
        "lib_rsqrt"
    ]
    assert [
        k["name"] for k in image["kernels"] if k.get("fp_mode") == ["ContractionOff"]
    ] == contracted
    assert image["kernels"][0]["requires"] == ["work-group size 64x1x1"]


@pytest.mark.parametrize("name", ["spec.spv", "spec-big-endian.spv"])
def test_spirv_specialization_constants(images, name):
    [image] = images(f"opencl/{name}")
    assert image["facts"]["specialization constants"] == {
        "7": {"name": "tile", "default": 16},
        "8": {"name": "fast", "default": True},
        "9": {"default": "1.5"},
    }
    assert (image["facts"]["source"], image["facts"]["extensions"]) == (
        "OpenCL_C 3.0",
        ["SPV_KHR_no_integer_wrap_decoration"],
    )
    assert [(k["name"], k["fp_mode"]) for k in image["kernels"]] == [
        ("tuned", ["DenormFlushToZero 32"])
    ]


def test_bitcode(images):
    unlinked, library, linked, internal, typed = (
        images(f"opencl/{name}.bc")[0]
        for name in ("unlinked", "builtins", "linked", "linked-internalized", "typed64")
    )
    assert (unlinked["producer"], unlinked["facts"]["pointers"], names(unlinked)) == (
        "LLVM22.1.8",
        "opaque",
        ["normalise", "saxpy"],
    )
    assert unlinked["undefined"] == [
        "_Z12get_local_idj",
        "_Z13get_global_idj",
        "_Z7barrierj",
        "lib_rsqrt",
    ]
    assert (library["kernels"], library["defined"], library["undefined"]) == (
        [],
        ["lib_cube", "lib_rsqrt"],
        ["_Z4sqrtf"],
    )
    assert set(linked["defined"]) - set(unlinked["defined"]) == {"lib_cube", "lib_rsqrt"}
    assert (internal["defined"], internal["undefined"]) == (
        unlinked["defined"],
        linked["undefined"],
    )
    assert (typed["producer"], typed["facts"]["pointers"], "defined" in typed) == (
        "LLVM15.0.6",
        "typed",
        False,
    )


@pytest.mark.parametrize(
    ("name", "version", "device", "llvm"),
    [
        ("pocl3", 9, "0x00ED1684C2B7FB5A", "LLVM15.0.6"),
        ("pocl7", 11, "0xA6615E1569F854FA", "LLVM19.1.7"),
    ],
)
def test_pocl(images, name, version, device, llvm):
    [image] = images(f"opencl/{name}.poclbin")
    assert (
        image["facts"]["poclbin version"],
        image["facts"]["device hash"],
        image["producer"],
    ) == (version, device, llvm)
    assert {k["name"]: k["facts"]["arguments"] for k in image["kernels"]} == {
        "saxpy": "float a, const float* x, float* y",
        "normalise": "float* v",
    }


def test_zebin(images):
    [single], [archive] = images("opencl/tgllp.zebin"), images("opencl/three-devices.ar")
    assert figures([single], "simd", "registers", "shared") == {
        ("spir64_gen", "normalise"): (32, 128, 256),
        ("spir64_gen", "saxpy"): (32, 128, 0),
    }
    assert (
        single["facts"]["zebin version"],
        single["compile_options"],
        single["kernels"][0]["facts"]["barriers"],
    ) == ("1.20", "", 1)
    assert (archive["devices"], archive["compile_options"]) == (
        ["64.12.0.0", "64.12.10.0", "64.12.60.7"],
        "-cl-fast-relaxed-math",
    )
