"""Holds the kernels' parameters and launch limits, as offscope reads them, against other tools.

    python scripts/parameter_trials.py [--images N] PATH...

It needs cuobjdump for cubins, ptxas too for PTX, llvm-readelf for AMDGPU, and spirv-dis for SPIR-V.
A zebin is held against the `payload_arguments` of its `.ze_info`, which offscope does not read.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from elftools.elf.elffile import ELFFile

import offscope
from offscope.model import Image, Kernel
from offscope.names.parameters import differing_places, size_of, untyped
from offscope.parsers import formats
from offscope.parsers.window import Window
from offscope.platforms.gpus.blocks import limits_of

_STORAGE = {"Function": "?", "Workgroup": "local"}
_AMD_KINDS = {"global_buffer": "ptr", "dynamic_shared_pointer": "local"}
_AMD_KINDS |= {"image": "image", "sampler": "sampler"}
_INTEL_SPACES = {"global": "ptr", "constant": "ptr", "local": "local"}
_INTEL_SPACES |= {"image": "image", "sampler": "sampler"}


class Stated(NamedTuple):
    """What a tool says of one kernel. `?` is a parameter of which it says nothing."""

    parameters: list[str]
    bound: int | None = None
    block: str | None = None
    cluster: str | None = None
    least_sizes: tuple[int, ...] | None = None  # if it lists only the bytes that the code uses


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def shape(sizes: list[Any]) -> str | None:
    return "x".join(map(str, sizes)) or None


def attribute(block: str, name: str) -> list[int]:
    found = re.search(rf"EIATTR_{name}\n.*\n\s*Value:(.*)", block)
    return [int(word, 16) for word in found[1].split()] if found else []


def of_cubin(path: Path) -> dict[str, Stated]:
    found = {}
    for block in output("cuobjdump", "-elf", path).split("\n.nv.info.")[1:]:
        pairs = re.findall(r"Ordinal : (\w+)\s+Offset  : \w+\s+Size    : (\w+)", block)
        sizes = {int(ordinal, 16): int(size, 16) for ordinal, size in pairs}
        bound = attribute(block, "MAX_THREADS")
        found[block.split()[0]] = Stated(
            parameters=[untyped(size) for _, size in sorted(sizes.items())],
            bound=prod(bound) if bound else None,
            block=shape(attribute(block, "REQNTID")),
            cluster=shape(attribute(block, "CTA_PER_CLUSTER")),
        )
    return found


def of_ptx(path: Path) -> dict[str, Stated]:
    number, suffix = re.findall(r"\.target\s+sm_(\d+)(\w?)", path.read_text())[0]
    cubin = path.with_suffix(".assembled")
    output("ptxas", "-c", "-O0", f"-arch=sm_{max(int(number), 75)}{suffix}", "-o", cubin, path)
    return of_cubin(cubin)


def of_amdgpu(path: Path) -> dict[str, Stated]:
    found = {}
    for text in re.findall(r"---\n(.*?)\n\.\.\.", output("llvm-readelf", "--notes", path), re.S):
        for kernel in yaml.safe_load(text)["amdhsa.kernels"]:
            kinds = [(each[".value_kind"], each[".size"]) for each in kernel.get(".args", ())]
            own = [_AMD_KINDS.get(kind, untyped(n)) for kind, n in kinds if "hidden" not in kind]
            block = shape(kernel.get(".reqd_workgroup_size", []))
            # Every kernel has this field. It limits nothing beside a required size, or at 1,024.
            bound = kernel[".max_flat_workgroup_size"]
            found[kernel[".name"]] = Stated(own, None if block or bound == 1024 else bound, block)
    return found


def of_spirv(path: Path) -> dict[str, Stated]:
    """From each function's own parameters. The disassembler does not know the size of a struct."""
    text, types, own = output("spirv-dis", "--raw-id", path), {}, defaultdict(list)
    function = ""
    for name, opcode, rest in re.findall(r"(%\d+) = Op(Type\w+|Function\w*) ?(.*)", text):
        first = rest.partition(" ")[0]
        if opcode in ("TypeInt", "TypeFloat"):
            types[name] = opcode[4].lower() + first
        elif opcode in ("TypeImage", "TypeSampler"):
            types[name] = opcode[4:].lower()
        elif opcode == "TypePointer":
            types[name] = _STORAGE.get(first, "ptr" if "Physical64" in text else "ptr32")
        elif opcode == "Function":
            function = name
        elif opcode == "FunctionParameter":
            own[function].append(types.get(first, "?"))
    blocks = dict(re.findall(r"OpExecutionMode (%\d+) LocalSize (.*)", text))
    return {
        name: Stated(own[id_], block=shape(blocks.get(id_, "").split()))
        for id_, name in re.findall(r'OpEntryPoint \w+ (%\d+) "(.*?)"', text)
    }


def of_zebin(path: Path) -> dict[str, Stated]:
    """The payload leaves out the parameters, and the parts of structs, that the code does not use."""
    with path.open("rb") as stream:
        text = ELFFile(stream).get_section_by_name(".ze_info").data().rstrip(b"\0")
    found = {}
    for kernel in yaml.load(text, yaml.CSafeLoader)["kernels"]:
        kinds, sizes = {}, Counter[int]()
        for each in kernel.get("payload_arguments", ()):
            if each["arg_type"] == "arg_bypointer":
                kinds[each["arg_index"]] = _INTEL_SPACES[each["addrspace"]]
            elif each["arg_type"] == "arg_byvalue":
                end = each.get("source_offset", 0) + each["size"]
                sizes[each["arg_index"]] = max(sizes[each["arg_index"]], end)
        places = range(max([*kinds, *sizes], default=-1) + 1)
        found[kernel["name"]] = Stated(
            parameters=[kinds.get(at, "?") for at in places],
            block=shape(kernel["execution_env"].get("required_work_group_size", [])),
            least_sizes=tuple(sizes[at] for at in places),
        )
    return found


TOOLS: dict[str, Callable[[Path], dict[str, Stated]]] = {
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


def agrees(kernel: Kernel, image: Image, stated: Stated) -> bool:
    own, limits = kernel.parameters or (), limits_of(kernel, image)
    if stated.least_sizes is not None:
        own = own[: len(stated.least_sizes)]
        sizes = zip(own, stated.least_sizes, strict=False)
        # The payload gives a char or a short four bytes.
        if any(max(size_of(parameter) or 0, 4) < least for parameter, least in sizes):
            return False
    if differing_places(own, stated.parameters):
        return False
    return (limits.bound, limits.block, limits.cluster) == (
        stated.bound,
        stated.block,
        stated.cluster,
    )


def image_at(path: Path) -> Image:
    """As a report has it, which for a zebin includes what the SPIR-V inside says."""
    (image,) = offscope.load(path).files[0].images
    return image


def outcomes(kind: str, path: Path) -> Counter[str]:
    image = image_at(path)
    try:
        expected = TOOLS[kind](path)
    except subprocess.CalledProcessError as error:
        print(path.name, error.stderr.strip()[-200:])
        return Counter({"refused by the tool": len(image.kernels)})
    found: Counter[str] = Counter()
    for kernel in image.kernels:
        if not (stated := expected.get(kernel.name)):
            found["not listed by the tool"] += 1
        elif kernel.parameters is None or "?" in kernel.parameters:
            found["not known"] += 1
        elif agrees(kernel, image, stated):
            found["right"] += 1
            found["of them with limits"] += bool(stated.bound or stated.block or stated.cluster)
        else:
            found["wrong"] += 1
            print(path.name, kernel.name, kernel.parameters, kernel.requires, stated)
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
