"""Asks a real NVIDIA GPU which launches it takes, and prints h100.json. It needs nvcc.

Every figure comes from launches, and not only from what the driver says of a kernel.
"""

import ctypes
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_int, c_uint, c_uint64, c_void_p
from pathlib import Path

HERE = Path(__file__).parent
MAX_THREADS_PER_BLOCK, NUM_REGS, CLUSTER_DIMENSION = 0, 4, 4
LIMITED = (
    "plain bounded bounded_oddly bounded_beyond many_registers clustered any_cluster "
    "small_clusters exact"
).split()
cuda = ctypes.CDLL("libcuda.so.1")


class Attribute(ctypes.Structure):
    _fields_ = (("id", c_uint64), ("value", c_uint * 16))


class Configuration(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared", c_uint),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(Attribute)),
        ("count", c_uint),
    )


def start():
    context, memory = c_void_p(), c_uint64()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == cuda.cuMemAlloc_v2(byref(memory), 1 << 16) == 0
    return memory


def kernel(path, name):
    module, function = c_void_p(), c_void_p()
    assert cuda.cuModuleLoad(byref(module), bytes(path)) == 0
    assert cuda.cuModuleGetFunction(byref(function), module, name.encode()) == 0
    return function


def launch(function, block, grid=2, cluster=0):
    """The driver's error code, which is 0 if the kernel ran."""
    attribute = Attribute(CLUSTER_DIMENSION, (cluster, 1, 1))
    shape = Configuration((grid, 1, 1), block, 0, None, ctypes.pointer(attribute), bool(cluster))
    arguments = (c_void_p * 1)(ctypes.addressof(MEMORY))
    error = cuda.cuLaunchKernelEx(byref(shape), function, arguments, None)
    return error or cuda.cuCtxSynchronize()


def stated(function, attribute):
    value = c_int()
    assert cuda.cuFuncGetAttribute(byref(value), attribute, function) == 0
    return value.value


def largest(function, cluster=0):
    blocks = range(1056, 0, -1)
    return next((n for n in blocks if not launch(function, (n, 1, 1), cluster=cluster)), None)


def compiled(folder, registers):
    path = Path(folder, f"{registers}.cubin")
    command = ["nvcc", "-arch=sm_90", "-cubin", f"-DREGISTERS={registers}", "-o", path]
    subprocess.run([*command, HERE / "limits.cu"], check=True)
    return path


def by_registers():
    found = {}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(16) as pool:
        for path in pool.map(lambda registers: compiled(folder, registers), range(24, 256)):
            function = kernel(path, "capped")
            threads = largest(function)
            assert threads == stated(function, MAX_THREADS_PER_BLOCK)
            found[stated(function, NUM_REGS)] = threads
    return found


def by_kernel(name):
    function = kernel(HERE / "limits.cubin", name)
    return {
        "registers": stated(function, NUM_REGS),
        "stated": stated(function, MAX_THREADS_PER_BLOCK),
        "largest": largest(function, cluster=2 if name == "any_cluster" else 0),
        "errors": {
            "block 32x2x1": launch(function, (32, 2, 1)),
            "block 16x16x1": launch(function, (16, 16, 1)),
            "grid of 1": launch(function, (32, 2, 1), grid=1),
            "cluster of 2": launch(function, (32, 2, 1), grid=4, cluster=2),
            "cluster of 4": launch(function, (32, 2, 1), grid=4, cluster=4),
        },
    }


MEMORY = start()
query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
answers = {
    "gpu": subprocess.check_output(query, text=True).strip(),
    "kernels": {name: by_kernel(name) for name in LIMITED},
    "largest block by registers": by_registers(),
}
print(json.dumps(answers))
