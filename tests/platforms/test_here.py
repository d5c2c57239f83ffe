"""How the GPUs and drivers of this machine are found."""

import sys

import pytest

from offscope.platforms import here


@pytest.fixture
def found_here(tmp_path, write, monkeypatch):
    """The GPUs and drivers of a machine that has these files, and no others."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def find(files):
        for path, text in files.items():
            write(path, text).chmod(0o755)
        return [
            (m.gpu.target, m.driver and m.driver.text) for m in here.machines(tmp_path).values()
        ]

    return find


def device(slot, kind, vendor, number):
    values = {"class": kind, "vendor": vendor, "device": number}
    return {f"sys/bus/pci/devices/{slot}/{name}": text for name, text in values.items()}


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for nvidia-smi is a shell script")
@pytest.mark.parametrize(
    ("cuda", "query", "row", "driver"),
    [
        ("", "name,name", "Tesla T4, Tesla T4, 470.42", "470.42"),
        ("CUDA Version : 12.2", "compute_cap", "Unheard Of, 7.5, 580.1", "580.1"),
        ("CUDA Version : 13.0", "compute_cap", "Tesla T4, 7.5, 580.178.04", "580.178.04"),
    ],
    ids=["an old nvidia-smi", "an older libcuda", "the driver's own"],
)
def test_what_nvidia_smi_says(found_here, cuda, query, row, driver):
    script = f'#!/bin/sh\ncase "$1" in --version) echo "{cuda}";; *{query}*) echo "{row}";; *) exit 2;; esac\n'
    assert found_here({"nvidia-smi": script}) == [("sm_75", driver)]


def test_only_a_gpu_counts(found_here):
    files = device(1, "0x030000", "0x8086", "0x56a0") | device(2, "0x040300", "0x10de", "0x22ba")
    node = "sys/devices/virtual/kfd/kfd/topology/nodes/0/properties"
    files[node] = "simd_count 0\ngfx_target_version 90010\n"
    assert found_here(files) == [("acm-g10", None)]
