"""Rules of the GPU runtimes that were read in their sources, through `runs` and `diff`."""

import json

import pytest

from tests.support import builders
from tests.support.device_records import intel
from tests.support.records import gpu, image, saved, so

IR = {"SPIR-V version": "1.0"}


def for_sycl(target, *devices):
    requirements = {"SYCL/device requirements": {"compile_target": f"intel_gpu_{target}"}}
    return intel(*devices, model="sycl", format="zebin", facts=IR, properties=requirements)


def archive(*members, facts=IR):
    return intel(*(f"64.{name}" for name in members), format="intel-archive", facts=facts)


def hip(target, *needed, **fields):
    return so(images=(image(target, "k"),), needed=needed, **fields)


def zebin(device, **fields):
    return gpu(intel(device, format="zebin", **fields))


CUDA = gpu(image("sm_75", "k"), image("sm_89", "k"), image("sm_90", "k"), image("sm_120", "k"))
RUNS = [
    (gpu(for_sycl("acm_g10")), "Arc A770", None, "native"),
    (gpu(for_sycl("12_55_8")), "Arc A770", None, "native"),
    (gpu(for_sycl("acm_g10", "64.12.55.8")), "Arc A380", None, "fails"),
    (gpu(for_sycl("acm_g10")), "pvc", None, "fails"),
    (gpu(for_sycl("acm_g10"), image("spir64", "k")), "pvc", None, "jit"),
    (gpu(for_sycl("dg2", "64.12.55.8")), "Arc A380", None, "native"),
    (gpu(for_sycl("future")), "pvc", None, "unknown"),
    (gpu(archive("12.55.8", "12.0.0")), "Arc A770", None, "native"),
    (gpu(archive("12.55.8", "12.0.0")), "Arc A380", None, "fails"),
    (gpu(archive("dg2", "12.0.0")), "Arc A380", None, "native"),
    (gpu(archive("bmg", "12.0.0")), "Arc 140V", None, "native"),
    (gpu(archive("12.55.8", facts={"generic IR": True})), "Arc A380", None, "jit"),
    (zebin("64.12.55.8"), "Arc A380", None, "native"),
    (zebin("64.12.55.8"), "pvc", None, "fails"),
    (zebin("64.12.55.8", facts=IR), "pvc", None, "jit"),
    (hip("gfx1201"), "RX 9070", "5.7.1", "fails"),
    (hip("gfx1201"), "RX 9070", "6.4", "native"),
    (hip("gfx950"), "MI355X", "6.2.2", "fails"),
    (hip("gfx950"), "MI355X", "6.4", "unknown"),
    (hip("gfx942"), "MI355X", "6.4", "fails"),
    (hip("gfx950"), "MI355X", "7.0", "native"),
    (hip("gfx90a", "libamdhip64.so.7"), "MI210", "6.4", "fails"),
    (hip("gfx90a", "libamdhip64.so.7"), "MI210", "10.1", "native"),
    (hip("gfx90a", "libamdhip64.so.6"), "MI210", "6.4", "native"),
    (hip("gfx90a", "libamdhip64.so.6"), "MI210", "7.0", "fails"),
    (hip("gfx90a", "amdhip64_7.dll"), "MI210", "6.4", "fails"),
    ([hip("gfx90a", "libamdhip64.so.7"), so(path="libamdhip64.so.7")], "MI210", "6.4", "native"),
    (CUDA, "L40S", "535", "native"),
    (CUDA, "L40S", "525", "unknown"),
    (CUDA, "L40S", "515", "fails"),
    (CUDA, "GH200", "525", "unknown"),
    (CUDA, "H200", "535", "unknown"),
    (CUDA, "H100", "535", "native"),
    (CUDA, "RTX 5050", "570.26", "unknown"),
    (CUDA, "RTX 5050", "575", "native"),
    (CUDA, "T4", "450", "native"),
    (CUDA, "g4dn.xlarge", None, "native"),
    (CUDA, "g5g.xlarge", None, "fails"),
]


@pytest.mark.parametrize(("build", "name", "driver", "verdict"), RUNS, ids=range(len(RUNS)))
def test_runs(run, write, build, name, driver, verdict):
    flags = ["--driver", driver] if driver else []
    result = run("runs", "--json", write("k.json", saved(build)), "--gpu", name, *flags)
    assert [answer["verdict"] for answer in result.json["answers"]] == [verdict]


def test_a_name_that_means_two_gpus_gives_both(run, write):
    path = write("k.json", saved(gpu(for_sycl("rkl"))))
    result = run("runs", "--json", path, "--gpu", "UHD 730")
    answers = [(a["gpu"], a["target"], a["verdict"]) for a in result.json["answers"]]
    assert answers == [("UHD 730", "rkl", "native"), ("UHD 730", "adl-s", "fails")]
    assert result.status == 1
    assert "UHD 730 (adl-s)\n" in run("runs", path, "--gpu", "UHD 730").out


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        (gpu(for_sycl("pvc"), for_sycl("rkl")), gpu(for_sycl("pvc")), "target.removed breaking"),
        (
            gpu(for_sycl("pvc"), for_sycl("rkl"), image("spir64", "k")),
            gpu(for_sycl("pvc"), image("spir64", "k")),
            "target.removed warning",
        ),
        (gpu(archive("dg2")), gpu(archive("12.55.8")), "target.removed breaking"),
        (zebin("64.12.55.8"), gpu(archive("12.55.8", "12.0.0")), "kernel.target-lost breaking"),
        (zebin("64.12.55.8", facts=IR), zebin("64.12.55.8"), "target.removed breaking"),
        (
            hip("gfx90a", "libamdhip64.so.6"),
            hip("gfx90a", "libamdhip64.so.7"),
            "driver.raised warning",
        ),
    ],
    ids=["compile_target", "with spir64", "family name", "into an archive", "its IR", "ROCm 7"],
)
def test_diff(diff, write, old, new, found):
    result = diff(write("a.json", saved(old)), write("b.json", saved(new)))
    about_gpus = result.findings("target.removed", "kernel.target-lost", "driver.raised")
    assert [f"{finding['rule']} {finding['severity']}" for finding in about_gpus] == [found]


def test_an_igca_arch_is_a_target_that_the_tables_lack(run, diff, write):
    def entry(arch):
        return builders.spirv("k"), {"triple": "spir64-unknown-unknown", "arch": arch}

    old = write("a.bin", builders.offload_binary(entry(""), entry("igca_20")))
    [finding] = diff(old, write("b.bin", builders.offload_binary(entry("")))).findings(
        "target.removed"
    )
    assert (finding["severity"], finding["changes"][0]["subject"]) == ("warning", "igca_20")

    earlier = run("snapshot", old, "-o", "-").out.replace(
        '"target": "igca_20"', '"target": "spir64"'
    )
    assert [each["target"] for each in json.loads(earlier)["files"][0]["images"]] == ["spir64"] * 2
    assert diff(write("a.json", earlier), old).rules == set()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (gpu("gfx90a:xnack-"), gpu("gfx90a:xnack+"), "MI210, MI250: xnack- lost, xnack+ gained\n"),
        (gpu("gfx942"), gpu("gfx942:sramecc+"), "MI300X: sramecc- lost\n"),
        (gpu("gfx908:xnack-", "gfx908:xnack+", "gfx90a"), gpu("gfx90a"), "lost: CDNA (MI100)\n"),
        (
            gpu(*"gfx803 gfx906 gfx908 gfx90a gfx1010 gfx1011 gfx1012 gfx1100 gfx1200".split()),
            gpu("gfx942"),
            "lost: GCN 4, MI50, MI100, MI210, RDNA 1, RX 7900, RX 9060\n",
        ),
        (gpu(archive("12.0.0")), gpu(archive("12.0.0", "cri")), "64.cri: Xe3P (Crescent Island)"),
        (
            gpu("gfx90a:xnack+", "gfx1100"),
            gpu("gfx90a:xnack+", "gfx1100"),
            "as before: MI210 with xnack+, RX 7900\n",
        ),
    ],
    ids=["xnack", "sramecc", "all settings", "parts of families", "a code name", "no change"],
)
def test_a_report_names_the_products(run, write, old, new, said):
    assert said in run("diff", write("a.json", saved(old)), write("b.json", saved(new))).out
