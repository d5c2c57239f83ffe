"""Real libraries, against what LLVM's, GNU's and the vendors' tools say of them."""

from collections import Counter

import pytest
from msgspec.structs import replace

import offscope
from tests.support import samples
from tests.support.samples import DEVICES, TRUTH

pytestmark = pytest.mark.corpus
SORTING = "dpctl-{}-linux/dpctl/tensor/_tensor_sorting_impl.cpython-311-x86_64-linux-gnu.so"


@pytest.fixture
def pair(corpus):
    return lambda name: [corpus(TRUTH["pairs"][name][side]) for side in ("old", "new")]


def counts(result, *rules):
    return [len(result.changes(rule)) for rule in rules]


@pytest.mark.parametrize("path", TRUTH["files"])
def test_exports(inspect, corpus, path):
    samples.check_exports(inspect(corpus(path)), TRUTH["files"][path])


@pytest.mark.parametrize("path", DEVICES)
def test_devices(corpus, path):
    [file], truth = offscope.load(corpus(path)).files, DEVICES[path]
    # The vendors' tools list only what is in a container.
    file = replace(file, images=tuple(i for i in file.images if i.container != "data"))
    targets = {}
    for target, images in Counter(image.target for image in file.images).items():
        names = {
            kernel.name
            for image in file.images
            if image.target == target
            for kernel in image.kernels
        }
        targets[target] = {
            "images": images,
            "kernels": len(names),
            "kernels_sha256": samples.digest(names),
        }
    assert (targets, file.gaps, {image.model for image in file.images}) == (
        truth["targets"],
        (),
        {truth["model"]},
    )
    if truth["model"] == "sycl":
        assert samples.digest(image.sha256 for image in file.images) == truth["payloads_sha256"]
        assert (
            Counter(name for image in file.images for name in image.requires)
            == truth["images_requiring"]
        )


@pytest.mark.parametrize("name", TRUTH["pairs"])
def test_pair(run, diff, pair, write, name):
    old, new = pair(name)
    result = diff(old, new)
    samples.check_pair(result, TRUTH["pairs"][name])
    assert (
        diff(write("old.json", run("snapshot", old, "-o", "-").out), new).findings()
        == result.findings()
    )
    assert len(run("diff", old, new).out.splitlines()) <= 30


@pytest.mark.parametrize("name", TRUTH["consumers"])
def test_driver(diff, corpus, name):
    truth = TRUTH["consumers"][name]
    result = diff(
        corpus(truth["built_against"]),
        corpus(truth["run_against"]),
        "--consumer",
        corpus(truth["file"]),
    )
    [status] = result.json["consumers"]
    # The truth counts what the old libpocl supplied. By nm, 6.0 supplies this driver with one
    # more import than 5.0 did: pocl_topology_detect_device_info.
    needed = truth["needed"] + (name == "pocl-pthread-5.0-on-6.0")
    assert (result.subjects("consumer.broken"), status["resolved"] + status["missing"]) == (
        truth["missing"],
        needed,
    )


def test_drivers_inside_one_build(run, write, corpus):
    cases = [
        TRUTH["consumers"][f"pocl-{name}-6.0-on-7.1"]
        for name in ("basic", "pthread", "cuda", "remote")
    ]
    drivers = {f"pocl/{case['file'].rpartition('/')[2]}": corpus(case["file"]) for case in cases}
    for side, missing in (
        ("built_against", []),
        ("run_against", [name for case in cases for name in case["missing"]]),
    ):
        folder = write(side, drivers | {"libpocl.so.2": corpus(cases[0][side])})
        # The pthread driver finds the basic one only if libpocl has opened that first.
        doubtful = ["libpocl-devices-basic.so"]
        assert run("check", "--json", folder).subjects() == sorted(missing + doubtful)


def test_libpocl(diff, pair, write):
    result = diff(*pair("pocl-6.0-7.1"))
    assert (
        result.status,
        counts(result, "export.removed", "export.removed-weak", "export.added", "export.leaked"),
    ) == (1, [13, 1, 91, 0])
    assert [(c["subject"], c["old"], c["new"]) for c in result.changes("export.changed")] == [
        ("pocl_BIDescriptors", 8816, 10904)
    ]
    hints = {c["subject"]: c["detail"] for c in result.changes("export.removed") if "hint" in c}
    assert hints["_Z16populateModulePMPvS_jjb"] == "new parameter llvm::TargetMachine*"
    assert not {"pocl_copy_event_node", "pocl_set_ftz"} & hints.keys()
    assert diff(*pair("pocl-7.1-rebuild")).status == 0

    write(
        "offscope.toml",
        '[[accept]]\nrule = "export.removed"\nsubject = "pocl_*"\nreason = "Built in."',
    )
    accepted = diff(*pair("pocl-6.0-7.1"))
    assert (accepted.status, [len(f["changes"]) for f in accepted.findings("export.removed")]) == (
        1,
        [2, 11],
    )


def test_pocl_packages(diff, pair, corpus):
    rules = (*samples.PRESENCE, "export.changed")
    packages = [corpus(f"pocl-core-{version}.conda") for version in ("6.0", "7.1")]
    assert diff(*packages).subjects(*rules) == diff(*pair("pocl-6.0-7.1")).subjects(*rules)
    debian = diff(corpus("pocl-3.1-debian.deb"), packages[1]).json
    assert {
        "old": "usr/lib/x86_64-linux-gnu/libpocl.so.2.10.0",
        "new": "lib/libpocl.so.2.15.0",
        "paired_by": "the same SONAME or DLL name",
    } in debian["files"]
    assert debian["gaps"] == []


def test_libllvm(diff, pair):
    result = diff(*pair("llvm-19-22"))
    changes = result.changes(*samples.PRESENCE)
    assert (sum(c["new"] is None for c in changes), sum(c["old"] is None for c in changes)) == (
        4589,
        9488,
    )
    assert [
        (c["subject"], c["new"], c["count"]) for c in result.changes("export.version-moved")
    ] == [("LLVM_19.1", "LLVM_22.1", 47_487)]
    assert "export.leaked" not in result.rules


@pytest.mark.parametrize(
    ("wheel", "name", "least"),
    [
        ("onnxruntime-gpu-1.21.1-win64.whl", "onnxruntime_providers_cuda.dll", 189),
        ("nvidia-cublas-13.1.1.3-linux.whl", "libcublasLt.so.13", 387),
    ],
)
def test_cubins_kept_as_data(corpus, wheel, name, least):
    [file] = (file for file in offscope.load(corpus(wheel)).files if file.name == name)
    assert sum(i.container == "data" and i.format == "cubin" for i in file.images) >= least


def test_arm64x(inspect, corpus):
    file = inspect(corpus(next(path for path in TRUTH["files"] if path.endswith("msvcp140.dll"))))
    assert (
        file["facts"]["machine"],
        file["facts"]["linker"],
        len(file["exports"]),
        len(file["ec_exports"]),
    ) == ("arm64x", "Microsoft", 1493, 1515)


def test_nvjpeg(run, pair):
    out = run("diff", *pair("nvjpeg-12-13")).out
    assert "  sm_50, sm_52, sm_60, sm_61, sm_70\n" in out  # No x86 machine has an sm_101.
    assert all(text in out for text in ("P100", "V100", "driver 525 -> 580"))


def test_renamed_kernels(diff, corpus):
    result = diff(*(corpus(SORTING.format(version)) for version in ("0.20.2", "0.21.0")))
    assert (
        counts(result, "kernel.renamed", "kernel.added", "kernel.removed"),
        len(result.findings("kernel.renamed")),
    ) == ([220, 56, 0], 1)


def test_renumbered_aspects(diff, pair):
    result = diff(*pair("sycl-aspects-2026"))
    assert counts(
        result,
        "kernel.renamed",
        "kernel.removed",
        "kernel.requirement-added",
        "kernel.requirement-removed",
    ) == [740, 0, 0, 0]


def test_dpctl_wheels(run, corpus):
    out = run(
        "diff", *(corpus(f"dpctl-{version}-linux.whl") for version in ("0.20.2", "0.21.0"))
    ).out
    assert len(out.splitlines()) <= 30
    assert all(
        text in out
        for text in (
            "16,286 -> 16,342 device images",
            "220 kernels renamed",
            "56 kernels added",
            "10 kernels no longer needing fp64",
        )
    )
    assert "kernel.removed" not in out


def test_dpctl_on_two_platforms(run, corpus):
    wheels = (corpus(f"dpctl-0.21.0-{platform}.whl") for platform in ("linux", "win64"))
    findings = run("diff", "--json", *wheels).json["findings"]
    out = " ".join(f"{finding['rule']} {finding['message']}" for finding in findings)
    assert [
        out.count(text)
        for text in (
            "optLevel 3 -> 2",
            "register-alloc-mode",
            "long -> long long",
            "kernel.removed",
        )
    ] == [1, 1, 1, 0]
