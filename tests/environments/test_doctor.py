"""`doctor`: which environment it takes, what it takes from this machine, and what it prints."""

import getpass
import os

import pytest

from offscope.platforms import here
from offscope.platforms.gpus.gpu_names import UnknownNameError, machines_for
from offscope.views.reports.anonymous import without_the_user
from tests.support.builders import SAMPLES
from tests.support.installing import (
    EXTENSION,
    FITTING,
    MISFITTING,
    SITE,
    needs_links,
    on_linux,
    pip_install,
    put,
    said,
    venv,
    verdicts,
)

ATTN = {"attn/_core.abi3.so": EXTENSION}
CUDA_LIBRARY = (SAMPLES / "cuda/ptx-dropped.so").read_bytes()


@pytest.fixture(autouse=True)
def _bare_machine(monkeypatch):
    def no_gpu():
        raise UnknownNameError("no GPU was found on this machine")

    monkeypatch.setattr(here, "machines", no_gpu)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "LD_LIBRARY_PATH", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)


def use_gpu(monkeypatch, name, driver="580"):
    monkeypatch.setattr(here, "machines", lambda: machines_for([name], driver))


def with_python(folder):
    """One that leaves a trace if it is ever run."""
    name = "Scripts/python.exe" if os.name == "nt" else "bin/python"
    (put(folder, {name: f"#!/bin/sh\ntouch {folder}/ran\n"}) / name).chmod(0o755)
    return (folder / name).parent


def test_it_takes_the_virtual_environment_then_condas_then_the_path(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(with_python(venv(tmp_path / "on-path"))))
    assert run("doctor").out.startswith("on-path: Python 3.11, 2 packages")
    assert not (tmp_path / "on-path/ran").exists()
    for name in ("CONDA_PREFIX", "VIRTUAL_ENV"):
        monkeypatch.setenv(name, str(venv(tmp_path / name)))
        assert run("doctor").out.startswith(f"{name}: ")


@needs_links
def test_pyenvs_shim_leads_to_the_version_that_it_would_start(run, tmp_path, monkeypatch):
    with_python(tmp_path / "pyenv").rename(tmp_path / "pyenv/shims")
    with_python(venv(tmp_path / "pyenv/versions/3.11.7", MISFITTING))
    (tmp_path / "pyenv/versions/3.11.7/pyvenv.cfg").unlink()
    put(tmp_path, {".python-version": "3.11\n"})
    monkeypatch.delenv("PYENV_VERSION", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "pyenv/shims"))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "attn 1.0 does not fit frame 2.3" in said(run("doctor"))


def test_with_no_python_it_asks_for_a_path(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = run("doctor")
    assert (result.status, "no environment is active" in result.err) == (2, True)


@pytest.mark.parametrize("path", ["absent", "notes", "notes/k.txt"])
def test_what_is_no_environment_does_not_pass(run, tmp_path, path):
    put(tmp_path, {"notes/k.txt": "text"})
    result = run("doctor", path)
    assert (result.status, path in result.err.replace("\\", "/")) == (2, True)


@on_linux
def test_only_doctor_looks_at_this_machines_libraries(run, tmp_path, monkeypatch):
    pip_install(venv(tmp_path / "env", None) / SITE, "attn 1.0", ATTN)
    assert "not seen: libframe.so" in said(run("check", "env"))
    assert verdicts(run("doctor", "env", "--json")) == ["consumer.broken warning"]
    monkeypatch.setenv("LD_LIBRARY_PATH", str(put(tmp_path / "opt", {"libframe.so": FITTING})))
    assert verdicts(run("doctor", "env", "--json")) == []
    put(tmp_path / "opt", {"libframe.so": MISFITTING})
    assert run("check", "env").status == 0
    result = run("doctor", "env")
    assert (result.status, "out of LD_LIBRARY_PATH" in said(result)) == (1, True)


@on_linux
def test_it_names_the_other_release_of_a_library_that_is_missing(run, tmp_path):
    site = venv(tmp_path / "env", None) / SITE
    pip_install(
        site, "attn 1.0", {"attn/m.abi3.so": EXTENSION.replace(b"libframe.so", b"libfra.so.1")}
    )
    pip_install(
        site, "runtime 2.0", {"r/libfra.so.2": FITTING.replace(b"libframe.so", b"libfra.so.2")}
    )
    report = said(run("doctor", "env"))
    assert "needs libfra.so.1; the environment has libfra.so.2" in report
    assert "Install the attn that was built for runtime 2.0" in report


@on_linux
def test_this_machines_icd_files_matter_to_an_environment_that_uses_opencl(
    run, tmp_path, monkeypatch
):
    monkeypatch.setenv(
        "OCL_ICD_VENDORS", str(put(tmp_path / "icd", {"k.icd": "/opt/gone/libk.so"}))
    )
    site = venv(tmp_path / "env") / SITE
    assert run("doctor", "env").status == 0
    pip_install(
        site, "cl 1.0", {"cl/m.abi3.so": EXTENSION.replace(b"libframe.so", b"libOpenCL\0\0")}
    )
    result = run("doctor", "env")
    assert (result.status, "k.icd names /opt/gone/libk.so" in said(result)) == (1, True)


@pytest.mark.parametrize("route", ["finder", "pth"])
def test_an_editable_install_is_read_where_it_is_developed(run, tmp_path, route):
    site, checkout = venv(tmp_path / "env", None) / SITE, tmp_path / "checkout"
    put(checkout, ATTN | {"attn/__init__.py": "", "build/libframe.so": FITTING})
    put(checkout, {"tests/__init__.py": "", "tests/cut-short.so": FITTING[:200]})
    leads = {
        "finder": {
            "__editable___attn_finder.py": f"MAPPING = { {'attn': str(checkout / 'attn')} }"
        },
        "pth": {"attn.pth": f"{checkout}\n"},
    }
    files = {name: text.encode() for name, text in leads[route].items()}
    pip_install(site, "attn 1.0", files, ["frame"])
    pip_install(site, "frame 2.3", {"frame/lib/libframe.so": MISFITTING})
    result = run("doctor", "env")
    assert "attn 1.0 does not fit frame 2.3, so `import attn` fails" in said(result)
    assert result.status == 1


@pytest.mark.parametrize("route", ["system site", "pth", "PYTHONPATH"])
def test_a_package_may_come_from_another_site(run, tmp_path, monkeypatch, route):
    site, other = venv(tmp_path / "env", None) / SITE, tmp_path / "base" / SITE
    pip_install(site, "attn 1.0", ATTN, ["frame"])
    pip_install(other, "frame 2.3", {"frame/lib/libframe.so": MISFITTING})
    assert "frame is not installed" in said(run("doctor", "env"))
    if route == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(other))
    elif route == "pth":
        put(site, {"base.pth": f"{other}\n"})
    else:
        settings = f"home = {tmp_path}/base/bin\ninclude-system-site-packages = true\n"
        put(tmp_path / "env", {"pyvenv.cfg": f"{settings}version = 3.11.7\n"})
    assert "attn 1.0 does not fit frame 2.3" in said(run("doctor", "env"))
    assert run("check", "env").status == (route == "PYTHONPATH")


def test_it_fits_a_screen_however_much_is_wrong(run, tmp_path):
    site = venv(tmp_path / "env") / SITE
    for number in range(40):
        pip_install(site, f"k{number} 1.0", {f"k{number}/libk{number}.so": FITTING})
        (site / f"k{number}/libk{number}.so").unlink()
    report = run("doctor", "env").out
    assert len(report.splitlines()) <= 30
    assert "more findings; --all lists everything" in report
    assert run("doctor", "env", "--all").out.count("is gone") == 40


@pytest.fixture
def with_gpu_code(tmp_path):
    site = venv(tmp_path / "env") / SITE
    pip_install(site, "blas 12.6", {f"blas/libk{number}.so": CUDA_LIBRARY for number in range(9)})


def test_it_says_whether_each_package_has_code_for_the_gpu(run, monkeypatch, with_gpu_code):
    use_gpu(monkeypatch, "H100")
    assert "1 of 1 package with GPU code has code for the H100" in said(run("doctor", "env"))
    use_gpu(monkeypatch, "B200")
    assert "install.gpu warning" in verdicts(run("doctor", "env", "--json"))


def test_ptx_that_is_too_new_asks_for_a_driver_and_not_for_a_rebuild(run, monkeypatch, tmp_path):
    # Its only code for an H100 is PTX 9.5, which driver 580 refused on a real one.
    library = (SAMPLES / "gpu/bin/lib-sm80+ptx80-cu135.so").read_bytes()
    pip_install(venv(tmp_path / "env") / SITE, "blas 13.5", {"blas/libk.so": library})
    use_gpu(monkeypatch, "H100")
    text = said(run("doctor", "env"))
    assert "Update to driver 620 or later. Or install a build for this driver." in text
    assert "-gencode" not in text


@pytest.mark.parametrize("name", ["base.so", "zstd.so", "lz4.so"])
def test_a_runtime_that_is_linked_in_needs_its_driver(run, monkeypatch, tmp_path, name):
    # These were built by nvcc 13, whose runtime takes driver 580, and do not link to libcudart.
    library = (SAMPLES / "cuda" / name).read_bytes()
    pip_install(venv(tmp_path / "env") / SITE, "blas 13.0", {"blas/libk.so": library})
    use_gpu(monkeypatch, "H100", "535.104")
    assert "driver 580 or later" in said(run("doctor", "env"))


def test_runs_has_one_line_for_each_package(run, monkeypatch, with_gpu_code):
    for gpu, status in (("H100", 0), ("B200", 1)):
        use_gpu(monkeypatch, gpu)
        result = run("runs", "--here", "env")
        assert (result.status, result.out.count("blas 12.6")) == (status, 1)
        assert "libk" not in result.out
        assert "gencode" not in result.out
    assert "libk0.so" in run("runs", "--here", "--all", "env").out
    assert "Blackwell" in run("runs", "env").out
    monkeypatch.setenv("VIRTUAL_ENV", "env")
    assert "blas 12.6" in run("runs", "--here").out
    assert run("runs").status == 2


@pytest.mark.parametrize("command", ["doctor", "check"])
def test_markdown_leaves_out_the_user(run, tmp_path, monkeypatch, command):
    home = tmp_path / "home/alice"
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setattr(getpass, "getuser", lambda: "alice")
    environment = venv(home / "alice-env", MISFITTING)
    put(environment, {"conda-meta/k.json": "{", "etc/OpenCL/vendors/k.icd": f"{home}/libk.so"})
    report = run(command, environment, "--format", "markdown").out
    assert "`frame 2.3`" in report
    assert "~/libk.so" in report
    assert "alice" not in report


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`/home/nvidia/env/lib`", "`~/env/lib`"),
        ("in /scratch/nvidia/cuda.", "in /scratch/USER/cuda."),
        ("`/home/nvidia2/k`", "`/home/nvidia2/k`"),
        ("`nvidia-nccl-cu12 2.26`", "`nvidia-nccl-cu12 2.26`"),
        ("/opt/site-packages/nvidia/k.so", "/opt/site-packages/nvidia/k.so"),
    ],
)
def test_a_user_may_be_named_like_a_package(monkeypatch, text, expected):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, "/home/nvidia")
    monkeypatch.setattr(getpass, "getuser", lambda: "nvidia")
    assert without_the_user(text, ["env"]) == expected
