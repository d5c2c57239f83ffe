"""Each kind of environment is recognised, and its files are given to their packages."""

import json
from pathlib import Path

import pytest

from tests.support.builders import SAMPLES, dll
from tests.support.installing import (
    EXTENSION,
    FITTING,
    MISFITTING,
    OPENCL_DRIVER,
    SITE,
    conda_install,
    dpkg_install,
    frame_and_attn,
    needs_links,
    pip_install,
    put,
    said,
    venv,
    verdicts,
)

MISFIT = "attn 1.0 does not fit frame 2.3, so `import attn` fails"


@pytest.mark.parametrize("site", [SITE, "Lib/site-packages", "", "usr/lib/python3/dist-packages"])
def test_a_misfit_is_found_wherever_the_packages_lie(run, tmp_path, site):
    frame_and_attn(tmp_path / "good" / site)
    frame_and_attn(tmp_path / "bad" / site, MISFITTING)
    assert run("check", "good", "--fail-on", "warning").status == 0
    result = run("check", "bad")
    assert result.status == 1
    assert MISFIT in said(result)


def test_a_finding_gives_the_near_miss_and_what_to_install(run, tmp_path):
    report = said(run("check", venv(tmp_path / "env", MISFITTING)))
    assert "_core.abi3.so needs frame::select_device(int)" in report
    assert "libframe.so has select_device(signed char)" in report
    assert "Fix: attn 1.0 asks for frame==2.2. Install that, or the attn that goes with" in report


def test_one_misfit_is_one_finding_however_many_modules_and_packages_it_stops(run, tmp_path):
    site = venv(tmp_path / "env", MISFITTING) / SITE
    modules = {f"vision/m{number}.abi3.so": EXTENSION for number in range(5)}
    pip_install(site, "vision 3.0", modules, ["frame==2.2"])
    assert verdicts(run("check", "env", "--json")) == ["consumer.broken breaking"]
    assert "attn 1.0 and vision 3.0 do not fit frame 2.3" in said(run("check", "env"))


def test_extensions_for_two_other_releases_get_a_fix_each(run, tmp_path):
    site = venv(tmp_path / "env", MISFITTING) / SITE
    pip_install(site, "vision 3.0", {"vision/m.abi3.so": EXTENSION}, ["frame==2.1"])
    report = said(run("check", "env"))
    assert "attn 1.0 asks for frame==2.2" in report
    assert "vision 3.0 asks for frame==2.1" in report


@pytest.mark.parametrize(("export", "status"), [("f", 0), ("g", 1)])
def test_windows(run, tmp_path, export, status):
    site, tag = tmp_path / "env/Lib/site-packages", "cp312-cp312-win_amd64"
    module = dll("PyInit__C", imports={"Frame.dll": ["f"], "python312.dll": ["PyLong_FromLong"]})
    pip_install(site, "frame 2.3", {"frame/lib/frame.dll": dll(export)}, tag=tag)
    pip_install(site, "attn 1.0", {"attn/_C.cp312-win_amd64.pyd": module}, ["frame"], tag)
    result = run("check", "env", "--fail-on", "warning")
    assert (result.status, MISFIT in said(result)) == (status, bool(status))


@pytest.mark.parametrize(("library", "status"), [("fg.dylib", 0), ("f.dylib", 1)])
def test_macos(run, tmp_path, library, status):
    site, tag = tmp_path / "env" / SITE, "cp39-abi3-macosx_11_0_arm64"
    module = (SAMPLES / "macos/user-no-rpath.bundle").read_bytes()
    files = {"frame/lib/libk.dylib": (SAMPLES / "macos" / library).read_bytes()}
    pip_install(site, "frame 2.3", files, tag=tag)
    pip_install(site, "attn 1.0", {"attn/m.abi3.so": module}, ["frame"], tag)
    result = run("check", "env", "--fail-on", "warning")
    assert (result.status, MISFIT in said(result)) == (status, bool(status))


def conda_attn(prefix, *needs):
    conda_install(prefix, "attn 1.0", {f"{SITE}/attn/_core.abi3.so": EXTENSION}, needs)


def test_conda_names_its_packages_and_their_ranges(run, tmp_path):
    conda_attn(tmp_path / "env", "libframe >=2.2,<2.3.0a0")
    conda_install(tmp_path / "env", "libframe 2.3", {"lib/libframe.so": MISFITTING})
    report = said(run("check", "env"))
    assert "attn 1.0 does not fit libframe 2.3" in report
    assert "asks for libframe>=2.2,<2.3.0a0" in report


def test_condas_cache_and_further_environments_are_not_its_own(run, tmp_path):
    conda_install(tmp_path / "env", "libframe 2.2", {"lib/libframe.so": FITTING})
    venv(tmp_path / "env/envs/other", MISFITTING)
    venv(tmp_path / "env/pkgs/unpacked", MISFITTING)
    assert run("check", "env", "--json").findings() == []


def test_an_absent_package_is_found_behind_one_that_is_named_alike(run, tmp_path):
    conda_attn(tmp_path / "env", "libframe")
    conda_install(tmp_path / "env", "libframe 2.2", {}, ["libframe5"])
    assert "libframe5 is not installed, but attn 1.0 needs it" in said(run("check", "env"))


@needs_links
def test_a_link_that_leads_nowhere_names_the_package_of_its_target(run, tmp_path):
    conda_attn(tmp_path / "env", "libframe")
    link = {"lib/libframe.so": Path("libopenk-r3.so")}
    conda_install(tmp_path / "env", "libframe 2.2", link, ["libopenk"])
    assert "libopenk is not installed" in said(run("check", "env"))
    conda_install(tmp_path / "env", "libopenk 3", {"lib/libopenk-r3.so": FITTING})
    assert run("check", "env").status == 0
    (tmp_path / "env/lib/libopenk-r3.so").unlink()
    assert verdicts(run("check", "env", "--json")) == ["install.damaged breaking"]
    assert "conda install --force-reinstall libopenk=3" in said(run("check", "env"))


def test_pip_may_have_replaced_a_conda_package(run, tmp_path):
    recorded = {f"{SITE}/frame/libold.so": b"", f"{SITE}/frame-2.1.dist-info/METADATA": b""}
    conda_install(tmp_path / "env", "frame 2.1", recorded)
    for path in recorded:
        (tmp_path / "env" / path).unlink()
    frame_and_attn(tmp_path / "env" / SITE)
    assert run("check", "env", "--json").findings() == []


def test_what_an_upgrade_leaves_behind_breaks_nothing(run, tmp_path):
    site = venv(tmp_path / "env") / SITE
    pip_install(site, "attn 0.9", {"attn/_old.abi3.so": EXTENSION})
    (site / "attn/_old.abi3.so").unlink()
    put(site, {"~ttn/_core.abi3.so": EXTENSION[:900]})
    result = run("check", "env", "--json")
    assert (result.status, verdicts(result)) == (0, ["install.damaged warning"])


def test_an_unpacked_conda_package_is_no_environment(run, tmp_path):
    frame_and_attn(put(tmp_path / "k", {"info/index.json": '{"name": "k", "version": "1"}'}) / SITE)
    assert "environment" not in run("inspect", "--json", "k").json


@needs_links
def test_debians_python_is_judged_beside_another(run, tmp_path):
    root = put(
        tmp_path / "root",
        {"usr/lib/libc.so.6": OPENCL_DRIVER, "usr/bin/python3": Path("python3.9")},
    )
    venv(root / "opt/env")
    site = root / "usr/lib/python3/dist-packages"
    pip_install(site, "frame 2.3", {"frame/libframe.so": MISFITTING})
    pip_install(site, "attn 1.0", {"attn/m.cpython-39-x86_64-linux-gnu.so": EXTENSION}, ["frame"])
    assert MISFIT in said(run("check", root))


@pytest.mark.parametrize("name", ["html", "markdown", "sarif", "junit"])
def test_every_report_tells_the_misfit(run, tmp_path, name):
    old, new = venv(tmp_path / "old"), venv(tmp_path / "new", MISFITTING)
    for command in (["check", new], ["diff", old, new]):
        result = run(*command, "--format", name)
        assert (result.status, "attn 1.0 does not fit frame 2.3" in result.out) == (1, True)


def test_an_accepted_misfit_passes(run, tmp_path):
    venv(tmp_path / "env", MISFITTING)
    assert run("accept", "env", "--reason", "It is not used.").status == 0
    assert run("check", "env").status == 0


def test_dpkg_owns_the_libraries_of_a_root_file_system(run, tmp_path):
    root, library = tmp_path / "root", "usr/lib/libframe.so"
    pip_install(root / "usr" / SITE, "attn 1.0", {"attn/_core.abi3.so": EXTENSION})
    dpkg_install(root, "libframe2 2.3-1", {library: MISFITTING})
    assert "attn 1.0 does not fit libframe2 2.3-1" in said(run("check", root))
    (root / library).unlink()
    assert "apt-get install --reinstall libframe2" in said(run("check", root))


@needs_links
def test_files_that_are_links_into_a_store_are_the_environments(run, tmp_path):
    site = venv(tmp_path / "env", MISFITTING) / SITE
    put(tmp_path, {"store/libframe.so": MISFITTING})
    put(site, {"frame/lib/libframe.so": tmp_path / "store/libframe.so"})
    assert MISFIT in said(run("check", "env"))


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("frame/lib/libframe.so", None, "libframe.so of frame 2.2 is gone, and attn 1.0 needs it"),
        ("frame/lib/libframe.so", FITTING[:900], "libframe.so of frame 2.2 is cut short"),
        ("attn/_core.abi3.so", None, "an extension module of attn 1.0 is gone"),
    ],
    ids=["gone", "cut short", "extension"],
)
def test_a_damaged_library(run, tmp_path, path, content, expected):
    site = venv(tmp_path / "env") / SITE
    (site / path).unlink()
    if content:
        put(site, {path: content})
    assert verdicts(run("check", "env", "--json")) == ["install.damaged breaking"]
    assert expected in said(run("check", "env"))
    assert "pip install --force-reinstall --no-deps" in said(run("check", "env"))


def test_a_library_that_was_patched_is_whole(run, tmp_path):
    put(venv(tmp_path / "env") / SITE, {"frame/lib/libframe.so": FITTING + b"patched"})
    assert run("check", "env", "--json").findings() == []


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (f"{SITE}/attn-1.0.dist-info/RECORD", b"one field\n"),
        ("conda-meta/k-1-0.json", b'{"name": '),
        ("conda-meta/k-1-0.json", json.dumps({"name": "k", "files": 3})),
    ],
)
def test_a_damaged_record_is_a_gap_that_names_it(run, tmp_path, path, content):
    result = run("check", put(venv(tmp_path / "env"), {path: content}))
    assert result.status == 2
    assert path in result.out.replace("\\", "/")


@pytest.mark.parametrize(
    ("names", "library", "status"),
    [
        ("/opt/vendor/lib/libk.so", OPENCL_DRIVER, 0),
        ("libk.so", OPENCL_DRIVER, 0),
        ("/opt/vendor/lib64/libk.so", OPENCL_DRIVER, 1),
        ("libk.so", FITTING, 1),
    ],
    ids=["by its path", "by its name", "stale", "no entry point"],
)
def test_an_icd_file_must_name_a_driver(run, tmp_path, names, library, status):
    files = {"etc/OpenCL/vendors/k.icd": f"{names}\n", "lib/libk.so": library}
    conda_install(tmp_path / "env", "k 1.0", files)
    result = run("check", "env")
    assert (result.status, "k.icd" in result.out) == (status, bool(status))


def test_advice_for_authors_is_left_out(run, tmp_path):
    files = {"k/libk.so": (SAMPLES / "cuda/ptx-dropped.so").read_bytes(), "k/m.abi3.so": FITTING}
    pip_install(tmp_path / "env" / SITE, "k 1.0", files, tag="cp39-abi3-manylinux1_x86_64")
    assert run("check", "env", "--json").findings() == []


def test_an_environment_is_not_checked_as_part_of_a_release(run, tmp_path):
    result = run("check", venv(tmp_path / "one"), venv(tmp_path / "two"))
    assert (result.status, "is checked by itself" in result.err) == (2, True)
