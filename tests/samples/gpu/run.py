"""run.py [FILE...] > results.json: loads and launches every sample on GPU 0, each in a new process.

A .fatbin goes through the driver API and through the runtime API; a .so through its run_* functions.
libcuda.so.1 and the libcudart of each sample must be on the library path.
"""

import ctypes as c
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WAYS = {
    ".fatbin": {"driver": {}, "runtime": {}, "driver, no JIT": {"CUDA_DISABLE_PTX_JIT": "1"}},
    ".so": {
        "runtime": {},
        "runtime, eager": {"CUDA_MODULE_LOADING": "EAGER"},
        "runtime, no JIT": {"CUDA_DISABLE_PTX_JIT": "1"},
    },
}


def ran(out):
    if not out[0]:
        return {"result": "runs, writes nothing"}
    toolkit = f"{out[1] // 100}.{out[1] % 100}"
    return {"result": "runs", "arch": f"{out[0] // 10}{'a' * out[2]}", "toolkit": toolkit}


def driver(path):
    cuda, out, ref = c.CDLL("libcuda.so.1"), (c.c_int * 3)(), c.byref
    context, module, kernel, memory = (c.c_void_p() for _ in range(4))
    arguments = (c.c_void_p * 1)(c.addressof(memory))
    for name, *values in [
        ("cuInit", 0),
        ("cuDevicePrimaryCtxRetain", ref(context), 0),
        ("cuCtxSetCurrent", context),
        ("cuMemAlloc_v2", ref(memory), c.c_size_t(12)),
        ("cuMemsetD8_v2", memory, 0, c.c_size_t(12)),
        ("cuModuleLoadData", ref(module), path.read_bytes()),
        ("cuModuleGetFunction", ref(kernel), module, b"probe"),
        ("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None),
        ("cuCtxSynchronize",),
        ("cuMemcpyDtoH_v2", out, memory, c.c_size_t(12)),
    ]:
        if code := getattr(cuda, name)(*values):
            error, text = c.c_char_p(), c.c_char_p()
            cuda.cuGetErrorName(code, ref(error))
            cuda.cuGetErrorString(code, ref(text))
            return {
                "result": error.value.decode(),
                "code": code,
                "at": name,
                "text": text.value.decode(),
            }
    return ran(out)


def failed(runtime, code, at):
    runtime.cudaGetErrorName.restype = runtime.cudaGetErrorString.restype = c.c_char_p
    name, text = runtime.cudaGetErrorName(code), runtime.cudaGetErrorString(code)
    return {"result": name.decode(), "code": code, "at": at, "text": text.decode()}


class Wrapper(c.Structure):
    _fields_ = [
        ("magic", c.c_int),
        ("version", c.c_int),
        ("data", c.c_char_p),
        ("more", c.c_void_p),
    ]


class Dim(c.Structure):
    _fields_ = [(axis, c.c_uint) for axis in "xyz"]


def registered(path):
    """Registers the fatbin as nvcc's host stub does."""
    runtime, out, memory = c.CDLL("libcudart.so.13"), (c.c_int * 3)(), c.c_void_p()
    wrapper, stub = Wrapper(0x466243B1, 1, path.read_bytes()), c.create_string_buffer(8)
    registered.keep = wrapper, stub
    runtime.__cudaRegisterFatBinary.restype = c.c_void_p
    handle = c.c_void_p(runtime.__cudaRegisterFatBinary(c.byref(wrapper)))
    runtime.__cudaRegisterFunction(handle, stub, b"probe", b"probe", -1, *[None] * 5)
    runtime.__cudaRegisterFatBinaryEnd(handle)
    arguments = (c.c_void_p * 1)(c.addressof(memory))
    for name, *values in [
        ("cudaMalloc", c.byref(memory), c.c_size_t(12)),
        ("cudaMemset", memory, 0, c.c_size_t(12)),
        ("cudaLaunchKernel", stub, Dim(1, 1, 1), Dim(1, 1, 1), arguments, c.c_size_t(0), None),
        ("cudaMemcpy", out, memory, c.c_size_t(12), 2),
    ]:
        if code := getattr(runtime, name)(*values):
            return failed(runtime, code, name)
    return ran(out)


def library(path):
    loaded, results = c.CDLL(str(path.resolve())), {}
    for name in ("probe", "second"):
        if hasattr(loaded, f"run_{name}"):
            out = (c.c_int * 4)()
            code = getattr(loaded, f"run_{name}")(out)
            at = ["", "cudaMalloc", "cudaLaunchKernel", "cudaMemcpy", ""][out[3]]
            results[name] = failed(loaded, code, at) if code else ran(out)
    return results


def child(job):
    path, way = job
    environment = {**os.environ, "CUDA_CACHE_DISABLE": "1", **WAYS[path.suffix][way]}
    command = [sys.executable, "-S", __file__, "--one", str(path), way]
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
        return json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        return {"result": "timeout"}
    except ValueError:
        return {"result": f"exit {done.returncode}", "text": done.stderr[-300:]}


if sys.argv[1:2] == ["--one"]:
    path = Path(sys.argv[2])
    how = library if path.suffix == ".so" else driver if "driver" in sys.argv[3] else registered
    print(json.dumps(how(path)), flush=True)
    os._exit(0)
paths = [*map(Path, sys.argv[1:])] or sorted(Path(__file__).with_name("bin").iterdir())
jobs, files = [(path, way) for path in paths for way in WAYS[path.suffix]], {}
with ThreadPoolExecutor(6) as pool:
    for (path, way), result in zip(jobs, pool.map(child, jobs), strict=True):
        files.setdefault(path.name, {})[way] = result
        print(path.name, way, result, file=sys.stderr, flush=True)
version = c.c_int()
c.CDLL("libcuda.so.1").cuDriverGetVersion(c.byref(version))
json.dump({"cuDriverGetVersion": version.value, "files": files}, sys.stdout, indent=1)
