"""Holds the kernels' parameters, as offscope reads them, against independent tools.

    python scripts/parameter_trials.py [--images N] PATH...

It needs cuobjdump for cubins, ptxas too for PTX, llvm-readelf for AMDGPU, and spirv-dis for SPIR-V.
A zebin is held against the SPIR-V inside it, which tries the sizes that offscope works out for
SPIR-V's structs against those that Intel's compiler wrote down.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import yaml

from offscope.names.parameters import differing_places, untyped
from offscope.parsers import formats
from offscope.parsers.images import spirv, zebin
from offscope.parsers.window import Window

Lists = dict[str, list[str]]  # the parameters of each kernel
_STORAGE = {"Function": "?", "Workgroup": "local"}
_AMD_KINDS = {"global_buffer": "ptr", "dynamic_shared_pointer": "local"}


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def of_cubin(path: Path) -> Lists:
    found = {}
    for block in output("cuobjdump", "-elf", path).split("\n.nv.info.")[1:]:
        pairs = re.findall(r"Ordinal : (\w+)\s+Offset  : \w+\s+Size    : (\w+)", block)
        sizes = {int(ordinal, 16): int(size, 16) for ordinal, size in pairs}
        found[block.split()[0]] = [untyped(size) for _, size in sorted(sizes.items())]
    return found


def of_ptx(path: Path) -> Lists:
    number, suffix = re.findall(r"\.target\s+sm_(\d+)(\w?)", path.read_text())[0]
    cubin = path.with_suffix(".assembled")
    output("ptxas", "-c", "-O0", f"-arch=sm_{max(int(number), 75)}{suffix}", "-o", cubin, path)
    return of_cubin(cubin)


def of_amdgpu(path: Path) -> Lists:
    found = {}
    for text in re.findall(r"---\n(.*?)\n\.\.\.", output("llvm-readelf", "--notes", path), re.S):
        for kernel in yaml.safe_load(text)["amdhsa.kernels"]:
            kinds = [(each[".value_kind"], each[".size"]) for each in kernel.get(".args", ())]
            found[kernel[".name"]] = [
                _AMD_KINDS.get(kind, untyped(size)) for kind, size in kinds if "hidden" not in kind
            ]
    return found


def of_spirv(path: Path) -> Lists:
    """From each function's own parameters. The disassembler does not know the size of a struct."""
    text, types, own = output("spirv-dis", "--raw-id", path), {}, defaultdict(list)
    function = ""
    for name, opcode, rest in re.findall(r"(%\d+) = Op(Type\w+|Function\w*) ?(.*)", text):
        first = rest.partition(" ")[0]
        if opcode in ("TypeInt", "TypeFloat"):
            types[name] = opcode[4].lower() + first
        elif opcode == "TypePointer":
            types[name] = _STORAGE.get(first, "ptr" if "Physical64" in text else "ptr32")
        elif opcode == "Function":
            function = name
        elif opcode == "FunctionParameter":
            own[function].append(types.get(first, "?"))
    return {name: own[id_] for id_, name in re.findall(r'OpEntryPoint \w+ (%\d+) "(.*?)"', text)}


def of_zebin(path: Path) -> Lists:
    parts = zebin.read(Window(path.read_bytes())).parts
    kernels = [kernel for part in parts for kernel in spirv.read(part.data).image.kernels]
    return {kernel.name: list(kernel.parameters or ()) for kernel in kernels}


TOOLS: dict[str, Callable[[Path], Lists]] = {
    "cubin": of_cubin,
    "ptx": of_ptx,
    "amdgpu": of_amdgpu,
    "spirv": of_spirv,
    "zebin": of_zebin,
}


def images_in(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in sorted(each for each in folder.rglob("*") if each.is_file()):
        data = Window(path.read_bytes())
        kind = next(formats.candidates(data), None)
        if kind and kind.name in TOOLS:
            found[kind.name].append(path)
        elif kind and kind.role == "image":  # Intel's archive has a zebin for each GPU.
            for number, part in enumerate(kind.read(data).parts):
                inner = next(formats.candidates(part.data), None)
                if inner and inner.name == "zebin":
                    found["zebin"].append(path.with_suffix(f".{number}"))
                    found["zebin"][-1].write_bytes(part.data.copy())
    return found


def outcomes(kind: str, path: Path) -> Counter[str]:
    data, expected = Window(path.read_bytes()), TOOLS[kind](path)
    found: Counter[str] = Counter()
    for kernel in next(formats.candidates(data)).read(data).image.kernels:
        own = kernel.parameters
        if kernel.name not in expected:
            found["not listed by the tool"] += 1
        elif own is None or "?" in own:
            found["not known"] += 1
        elif differing_places(own, expected[kernel.name]):
            found["wrong"] += 1
            print(path.name, kernel.name, own, expected[kernel.name])
        else:
            found["right"] += 1
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--images", type=int, default=50, help="about as many of each format")
    args, wrong = parser.parse_args(), 0
    for source in args.paths:
        with tempfile.TemporaryDirectory() as folder:
            output(sys.executable, "-m", "offscope", "extract", source, "-o", folder)
            for kind, paths in images_in(Path(folder)).items():
                spread = paths[:: max(len(paths) // args.images, 1)]
                found = sum((outcomes(kind, path) for path in spread), Counter[str]())
                print(
                    f"{Path(source).name}: {len(spread)} images of {kind}: {dict(found)}",
                    flush=True,
                )
                wrong += found["wrong"]
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
