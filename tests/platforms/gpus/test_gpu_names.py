"""How GPUs and drivers are found by name."""

import pytest

from offscope.platforms.gpus.gpu_names import UnknownNameError, find_driver, find_gpu

GPU_NAMES = {
    "Iris Xe": "tgllp",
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
        assert find_gpu(name).target == GPU_NAMES[name]
    else:
        with pytest.raises(UnknownNameError):
            find_gpu(name)


@pytest.mark.parametrize("text", DRIVER_NAMES)
def test_drivers(text):
    if DRIVER_NAMES[text]:
        assert "{} {.text}".format(*find_driver(text)) == DRIVER_NAMES[text]
    else:
        with pytest.raises(UnknownNameError):
            find_driver(text)
