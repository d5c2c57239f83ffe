"""`offscope runs`, against what an H100 did with the same files."""

import json
import os
import sys

import pytest

from offscope.platforms import here, knowledge
from offscope.platforms.gpus.gpu_names import UnknownNameError, find_gpu
from tests.support.builders import SAMPLES
from tests.support.records import gpu, image, kernel, other, saved, so
from tests.support.tui_driver import synchronous, tui

GPU = SAMPLES / "gpu"
BIN = GPU / "bin"
SEEN = json.loads((GPU / "h100.json").read_text())
MORE = json.loads((GPU / "h100-more.json").read_text())["files"]
H100 = ("--gpu", "H100", "--driver", SEEN["driver"])
# Only a compiler can tell that PTX is invalid.
READABLE = [name for name in SEEN["files"] if "-invalid" not in name]


@pytest.fixture
def ask(run):
    def ask(path, *arguments):
        result = run("runs", path, "--json", *arguments)
        assert result.json["schema"] == "offscope.runs/1"
        return result.status, result.json["answers"]

    return ask


@pytest.mark.parametrize("name", READABLE)
def test_as_on_an_h100(ask, run, name):
    status, [answer] = ask(BIN / name, *H100)
    if SEEN["files"][name] == "runs":
        assert (status, answer["verdict"] in ("native", "jit")) == (0, True)
    elif SEEN["files"][name] == "runs, writes nothing":
        assert (status, answer["verdict"], answer["why"][-5:]) == (0, "partly", "empty")
    else:
        assert (status, answer["verdict"]) in ((1, "fails"), (0, "partly"))
        assert answer["error"] == SEEN["files"][name]
    run("snapshot", BIN / name, "-o", "snapshot.json")
    assert ask("snapshot.json", *H100) == (status, [answer])


@pytest.mark.parametrize("name", [n for n in READABLE if SEEN["files"][n] == "runs"])
def test_jit_is_what_fails_without_the_jit(ask, name):
    without = json.dumps([way for key, way in SEEN["details"][name].items() if "no JIT" in key])
    _, [answer] = ask(BIN / name, *H100)
    assert answer["verdict"] == ("jit" if "disabled" in without.lower() else "native")


@pytest.mark.parametrize("name", MORE)
def test_links_and_ties_as_on_an_h100(ask, run, name):
    run("snapshot", GPU / "more" / name, "-o", "snapshot.json")
    errors = {result for result in MORE[name].values() if result != "runs"}
    for path in (GPU / "more" / name, "snapshot.json"):
        if name.startswith("tie"):
            text = run("runs", path, *H100).out
            assert f"Missing: {'probe' if errors else 'other'}" in text
        else:
            _, [answer] = ask(path, *H100)
            assert answer.get("error") in (errors or {None})


@pytest.mark.parametrize(
    ("old", "new", "rule", "severity"),
    [
        ("sm80+ptx80.fatbin", "sm80+ptx80-cu135.fatbin", "driver.raised", "warning"),
        ("sm90.fatbin", "ptx80-cu135.fatbin", "driver.raised", "warning"),
        ("ptx80.fatbin", "sm90-absent+ptx80.fatbin", "kernel.target-lost", "breaking"),
        ("lib-rdc-sm80+ptx80.so", "lib-rdc-sm80+ptx80-partly.so", "kernel.target-lost", "breaking"),
        (
            "lib-twin-weak-sm90-first.so",
            "lib-twin-weak-sm80-first.so",
            "kernel.target-lost",
            "breaking",
        ),
        ("sm90-cu129.fatbin", "sm90-size-cu129.fatbin", "driver.raised", "warning"),
        ("lib-sm90-cu120.so", "lib-sm90.so", "driver.raised", "warning"),
    ],
)
def test_a_diff_names_the_gpu_that_stops(diff, old, new, rule, severity):
    findings = diff(BIN / old, BIN / new).findings(rule)
    assert [f["severity"] for f in findings if "H100" in json.dumps(f)] == [severity]


@pytest.mark.parametrize(
    ("name", "driver", "verdict", "lowest"),
    [
        ("ptx80-cu135.fatbin", None, "jit", "620"),
        ("ptx80-cu135.fatbin", "620", "jit", "620"),
        ("ptx80-cu129.fatbin", "575.51.02", "fails", "575"),
        ("ptx80-cu129.fatbin", "575", "jit", "575"),
        ("ptx80-cu129.fatbin", "CUDA 12.8", "fails", "575"),
        ("lib-sm90.so", "R535", "fails", "580"),
        ("sm90-cu118.fatbin", "515", "fails", "520"),
        ("sm80+sm90-concat-cu135.fatbin", "590", "unknown", "595"),
        ("sm80+sm90-concat-cu135.fatbin", "595.45.04", "native", "595"),
        ("sm80+sm90-concat-cu135+ptx80-cu130.fatbin", None, "native", "580"),
        ("tile90-cu135.fatbin", "620", "unknown", None),
    ],
)
def test_drivers(ask, name, driver, verdict, lowest):
    status, [answer] = ask(BIN / name, "--gpu", "H100", *(("--driver", driver) if driver else ()))
    assert (answer["verdict"], status) == (verdict, {"fails": 1, "unknown": 2}.get(verdict, 0))
    assert lowest in (None, answer.get("lowest_driver"))


def blas(*files):
    return [gpu("gfx906", "gfx90a", path="lib/librocblas.so.4"), *files]


INDEX = other("lib/rocblas/library/TensileLibrary_lazy_gfx90a.dat")
CUBINS = [gpu(f"sm_{n}", path=f"k.sm_{n}.cubin", type=None) for n in (75, 90)]
FP64 = gpu(image("spir64", requires=("fp64",)), image("spir64", "j"))


@pytest.mark.parametrize(
    ("build", "arguments", "verdict"),
    [
        (gpu("sm_60"), "P100 590", "fails"),
        (gpu("sm_86"), "sm_89", "native"),
        (gpu("sm_100f"), "B300", "native"),
        (gpu("sm_100a"), "B300", "fails"),
        (gpu("compute_100f"), "5090", "fails"),
        (gpu("sm_101", machine="aarch64"), "Thor", "native"),
        (gpu("sm_80", machine="aarch64"), "Orin", "fails"),
        (gpu(image("sm_80", producer="ptxas 13.2.1"), machine="aarch64"), "Orin", "native"),
        (gpu("sm_87"), "Orin", "fails"),
        (gpu("sm_90"), "sm_130", "unknown"),
        (gpu("compute_90"), "sm_130", "jit"),
        (gpu("sm_90"), "MI300X", "fails"),
        (gpu("gfx11-generic"), "7900XTX 6.4", "native"),
        (gpu("gfx11-generic"), "7900XTX 6.2", "fails"),
        (gpu("gfx1030"), "gfx1031", "fails"),
        (gpu("amdgcnspirv"), "MI300X", "jit"),
        (gpu("gfx90a:xnack-"), "MI210", "native"),
        (gpu("gfx90a:xnack+"), "MI210", "fails"),
        (gpu("gfx90a:xnack+"), "gfx90a:xnack+", "native"),
        (blas(INDEX), "MI210", "native"),
        (blas(INDEX), "MI50", "fails"),
        (blas(other("lib/rocblas/db/gfx90a.db")), "MI50", "unknown"),
        (CUBINS, "H100", "native"),
        (CUBINS, "A100", "fails"),
        (FP64, "A770", "partly"),
        (FP64, "B580", "jit"),
        (gpu(image("spir64", kernel(requires=("sub-group size 8",)))), "B580", "fails"),
        (gpu(image("spir64_gen", devices=("64.20.1.0",))), "lnl", "native"),
        (gpu(image("spir64_gen", devices=("64.20.4.4",))), "B580", "fails"),
        (gpu("spir64_gen"), "B580", "unknown"),
    ],
)
def test_answers_that_rest_on_reading(ask, write, build, arguments, verdict):
    name, *driver = arguments.split()
    path = write("build.json", saved(build))
    _, [answer] = ask(path, "--gpu", name, *(("--driver", *driver) if driver else ()))
    assert answer["verdict"] == verdict


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("sm_75", "t4|Tesla T4|g4dn.xlarge|2080 Ti|7.5|Standard_NC4as_T4_v3"),
        ("sm_86", "g5.xlarge|A2|RTX A6000|NVIDIA GeForce RTX 3080 Ti"),
        ("sm_89", "RTX 4090|rtx4090|4090|sm_89|sm89|RTX 6000 Ada Generation|g2-standard-4"),
        ("sm_90", "NVIDIA H100 80GB HBM3|H100 NVL|hopper|p5.48xlarge|sm_90a"),
        ("gfx1100", "7900 XTX|AMD Radeon RX 7900 XT|gfx1100"),
        ("acm-g10", "Arc A770|a770|dg2|12.55.8|intel_gpu_acm_g10"),
    ],
)
def test_names_are_forgiving(target, names):
    assert {find_gpu(name).target for name in names.split("|")} == {target}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--gpu", "RTX 6000"), "RTX A6000 (sm_86) or RTX 6000 Ada (sm_89)"),
        (("--gpu", "H1000"), "Did you mean H100"),
        (("--gpu", "T4", "--driver", "new"), "is no driver"),
        (("--gpu", "MI300X", "--driver", "570"), "no NVIDIA GPU is named"),
    ],
)
def test_a_name_that_is_not_understood(run, arguments, said):
    result = run("runs", BIN / "sm90.fatbin", *arguments)
    assert (result.status, result.out, said in result.err) == (2, "", True)


def test_a_policy_names_gpus_that_exist(run, write):
    write("offscope.toml", 'require = [{ gpus = ["H1000"] }]')
    result = run("check", BIN / "sm90.fatbin")
    assert (result.status, "offscope.toml:1: " in result.err, "H100" in result.err) == (
        2,
        True,
        True,
    )


def test_the_table_and_the_plain_answer(run):
    rows = [
        " ".join(line.split()) for line in run("runs", BIN / "sm80+ptx80.fatbin").out.splitlines()
    ]
    assert "Ampere (A100, A10, RTX 30) native 580 sm_80" in rows
    assert "Hopper (H100, H200) JIT 580 compute_80" in rows
    assert "Turing (T4, RTX 20) no no code" in rows
    text = " ".join(run("runs", BIN / "sm80.fatbin", *H100).out.split())
    assert "no kernel image is available" in text
    assert "-gencode arch=compute_90,code=sm_90" in text


def test_an_ordinary_fatbin_beside_a_device_link(ask, write):
    linked = image("sm_80", "j", unit=1), image("compute_80", "j", unit=2, relocatable=True)
    _, [answer] = ask(write("build.json", saved(gpu(image("sm_80", unit=0), *linked))), *H100)
    assert (answer["missing"], answer["error"]) == (1, "cudaErrorNoKernelImageForDevice")


def test_an_older_baseline_does_not_weaken_a_requirement(diff, write):
    write("offscope.toml", 'require = [{ gpus = ["H100"] }]')
    old = json.loads(saved(gpu("sm_90", path="k", type=None))) | {"records": []}
    result = diff(write("old.json", json.dumps(old)), BIN / "sm90-absent+ptx80.fatbin")
    assert result.subjects("policy.required") == ["H100"]


def test_the_remedy_names_a_driver_that_is_enough(ask):
    _, [answer] = ask(BIN / "lib-sm80+ptx80-cu135.so", "--gpu", "H100", "--driver", "535")
    assert answer["error"] == "cudaErrorInsufficientDriver"
    assert answer["remedy"].startswith("Update to driver 620 ")


def test_an_override_is_only_a_hint(ask, write):
    status, [answer] = ask(write("build.json", saved(gpu("gfx1030"))), "--gpu", "RX 6700 XT")
    assert (status, answer["remedy"].endswith("HSA_OVERRIDE_GFX_VERSION=10.3.0.")) == (1, True)


def test_no_answer_is_no_yes(run, write):
    assert run("runs", write("host.json", saved(so())), "--gpu", "T4").status == 2
    result = run("runs", write("cut.fatbin", (BIN / "sm80+ptx80.fatbin").read_bytes()[:-90]), *H100)
    assert (result.status, "fails" in result.out, "cut.fatbin" in result.err) == (2, False, True)


def test_every_row_has_a_source():
    gpus, drivers = knowledge.table("gpus"), knowledge.table("drivers")
    rows = [row for key in ("nvidia", "amd", "intel", "cloud") for row in gpus[key]]
    assert {row["source"] for row in rows} == gpus["sources"].keys()
    rows = [*drivers["cuda"], *drivers["floors"].values()]
    assert {row["source"] for row in rows} == drivers["sources"].keys()


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def put(path, text):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
        os.chmod(tmp_path / path, 0o755)

    return put


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for nvidia-smi is a shell script")
@pytest.mark.parametrize(("cuda", "verdict"), [("13.0", "fails"), ("13.2", "jit")])
def test_here_goes_by_the_cuda_that_the_library_reports(machine, ask, cuda, verdict):
    row = "NVIDIA H100 80GB HBM3, 9.0, 580.178.04"
    machine(
        "nvidia-smi",
        f'#!/bin/sh\n[ "$1" = --version ] && echo "CUDA Version : {cuda}" || echo "{row}"\n',
    )
    _, [answer] = ask(BIN / "ptx80-cu131.fatbin", "--here")
    assert (answer["gpu"], answer["verdict"]) == ("NVIDIA H100 80GB HBM3", verdict)


def test_here_without_nvidia(machine, tmp_path):
    def card(slot, vendor, device):
        for name, text in (("class", "0x030000"), ("vendor", vendor), ("device", device)):
            machine(f"sys/bus/pci/devices/{slot}/{name}", text)

    with pytest.raises(UnknownNameError, match="no GPU was found"):
        here.machines(tmp_path)
    card(1, "0x8086", "0x56a0")
    assert list(here.machines(tmp_path)) == ["acm-g10"]
    card(2, "0x10de", "0x2330")
    with pytest.raises(UnknownNameError, match="nvidia-smi does not report it"):
        here.machines(tmp_path)
    nodes = "sys/devices/virtual/kfd/kfd/topology/nodes"
    machine(f"{nodes}/0/properties", "simd_count 0\ngfx_target_version 0\n")
    machine(f"{nodes}/1/properties", "simd_count 416\ngfx_target_version 90010\n")
    assert list(here.machines(tmp_path)) == ["gfx90a"]


@synchronous
async def test_the_sheet_marks_the_gpus_that_were_lost():
    async with tui(BIN / "sm80+ptx80.fatbin", BIN / "sm80.fatbin") as user:
        await user.press("5")
        assert user.shows("- sm_90    H100")
        assert "A100" not in user.screen


def test_a_library_whose_fatbin_has_no_kernel_fails_nowhere(ask, write):
    bare = gpu(image("sm_75", "", format="cubin"), path="libbare.so")
    status, answers = ask(write("a.json", saved([bare, gpu("sm_90")])), *H100)
    assert (status, [answer["file"] for answer in answers]) == (0, ["libk.so"])
