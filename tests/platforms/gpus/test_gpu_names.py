"""How GPUs and drivers are found by name."""

import pytest

from offscope.platforms.gpus.gpu_names import UnknownNameError, find_driver, find_gpus
from offscope.platforms.knowledge.gpus import all_gpus, intel_gpu, listed_names

GPU_NAMES = {
    "Iris Xe": "tgllp adl-p dg1",
    "UHD 730": "rkl adl-s",
    "Intel(R) Arc(TM) Graphics": "mtl-h arl-h lnl-m",
    "Intel(R) Arc(TM) 140V GPU (16GB)": "lnl-m",
    "Intel(R) Data Center GPU Max 1100": "pvc",
    "Intel(R) Graphics [0xe20b]": "bmg-g21",
    "GRID A100-20C": "sm_80",
    "AMD Instinct MI250X/MI250": "gfx90a",
    "AMD Instinct MI300A Accelerator": "gfx942",
    "Crescent Island": "cri",
    "intel_gpu_12_60_7": "pvc",
    "NVIDIA RTX 4000 SFF Ada Generation": "sm_89",
    "Quadro RTX 5000 with Max-Q Design": "sm_75",
    "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition": "sm_120",
    "RTX 4090D": "sm_89",
    "RTX 3500 Ada": "sm_89",
    "NVIDIA GeForce RTX 3050 A Laptop GPU": "sm_89",
    "NVIDIA GeForce RTX 3050 Laptop GPU": "sm_86",
    "NVIDIA A100-SXM4-80GB MIG 1g.10gb": "sm_80",
    "Tesla V100-SXM2-16GB": "sm_70",
    "Quadro P4000": "sm_61",
    "ASUS TUF Gaming GeForce RTX™ 4070 Ti SUPER OC Edition 16GB GDDR6X": "sm_89",
    "Sapphire PULSE AMD Radeon RX 7800 XT 16GB": "gfx1101",
    "Radeon PRO W7900": "gfx1100",
    "AMD Radeon AI PRO R9700": "gfx1201",
    "AMD Instinct MI300X VF": "gfx942",
    "AMD Instinct MI355X": "gfx950",
    "MI300": "gfx942",
    "RX 6750 XT": "gfx1031",
    "RX 6750 GRE 10GB": "gfx1032",
    "AMD RYZEN AI MAX+ PRO 395": "gfx1151",
    "Ryzen AI 9 HX 370": "gfx1150",
    "AMD Ryzen 7 7840HS w/ Radeon 780M Graphics": "gfx1103",
    "a4x-maxgpu-4g-metal": "sm_103",
    "a4x-highgpu-4g": "sm_100",
    "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-5d5ba0d6)": "sm_80",
    "Orin (nvgpu)": "sm_87",
    "NVIDIA Tegra X1 (nvgpu)": "sm_53",
    "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-": "gfx90a",
    "Navi 31 [Radeon RX 7900 XT/7900 XTX] (rev c8)": "gfx1100",
    "NVIDIA Corporation AD102 [GeForce RTX 4090]": "sm_89",
    "AMD Radeon RX 6850M XT": "gfx1031",
    "GeForce GT 1030": "sm_61",
    "GeForce GTX 750 Ti": "sm_50",
    "AMD Radeon Graphics": None,
    "RTX": None,
    "": None,
    "Radeon RX 9070": "gfx1201",
    "Radeon RX 9070 RDNA 4": "gfx1201",
    "Standard_NC6s_v3": "sm_70",
    "H100 Turbo": None,
    "Radeon Hopper": None,
}
DRIVER_NAMES = {
    "ROCm 10.0": "AMD 10.0",
    "10.0": "NVIDIA 410",
    "100": "NVIDIA 100",
    "CUDA 9.2": None,
    "R12": None,
    "20": None,
}


@pytest.mark.parametrize("name", GPU_NAMES)
def test_gpus(name):
    if GPU_NAMES[name]:
        assert {gpu.target for gpu in find_gpus(name)} == set(GPU_NAMES[name].split())
    else:
        with pytest.raises(UnknownNameError):
            find_gpus(name)


def test_every_name_in_a_vendors_list_finds_its_gpu():
    names = [(name, gpu.target) for gpu in all_gpus() for name in listed_names(gpu)]
    # Intel's driver prints this for any GPU that has no name.
    named = [row for row in names if row[0] != "Intel(R) Graphics"]
    assert len(named) > 500
    assert [row for row in named if row[1] not in {g.target for g in find_gpus(row[0])}] == []


def test_intels_pci_ids():
    targets = [intel_gpu(device).target for device in ("5693", "e223", "b090", "6750")]
    assert (targets, intel_gpu("1234")) == (["acm-g11", "bmg-g31", "ptl-u", "cri"], None)


@pytest.mark.parametrize("text", DRIVER_NAMES)
def test_drivers(text):
    if DRIVER_NAMES[text]:
        assert "{} {.text}".format(*find_driver(text)) == DRIVER_NAMES[text]
    else:
        with pytest.raises(UnknownNameError):
            find_driver(text)
