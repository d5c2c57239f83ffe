"""Write offscope's table of GPU names and PCI ids from the vendors' lists.

Usage: python scripts/gpu_products.py NVIDIA INTEL AMDGPU_IDS PCI_IDS

NVIDIA      a git clone of NVIDIA/open-gpu-kernel-modules with its tags. Its README lists the names
            that nvidia-smi prints, and the tags say which driver first listed each.
INTEL       a git clone of intel/compute-runtime, for the names that Intel's driver prints.
AMDGPU_IDS  libdrm's `amdgpu.ids`, which has the names that rocminfo prints.
PCI_IDS     `pci.ids`. It says which chip an id of NVIDIA's or AMD's is, and names the GPUs before
            Turing, which NVIDIA's open driver does not list.

A chip that is new needs a line below, and its target a row in `gpus.toml`.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from offscope.names.versions import Version
from offscope.platforms.knowledge.gpus import all_gpus

TARGET = Path(__file__).parents[1] / "offscope/platforms/knowledge/gpu_products.json"
# The list starts with driver 515, and until 525 it lacks GPUs that CUDA 11.8's driver 520 knew.
FIRST_TRUSTED = 530
# The first pattern that matches the start of a line of pci.ids gives the target.
BEFORE_TURING = {
    "GK10[467]": "sm_30", "GK210": "sm_37", "GK110|GK208": "sm_35", "GM10[78]": "sm_50",
    "GM20[046]": "sm_52", "GP100": "sm_60", "GP10[24678]": "sm_61", "GV100": "sm_70",
}  # fmt: skip
# pci.ids also has these names for Kepler chips, but NVIDIA made them from later ones.
NOT_KEPLER = ("GeForce GT 1030", "GeForce GTX 750 Ti")
NVIDIA_CHIPS = {
    "TU1": "sm_75", "GA100": "sm_80", "GA10[2-7]": "sm_86", "AD10": "sm_89", "GH100": "sm_90",
    "GB10[02]": "sm_100", "GB11[02]": "sm_103", "GB20B": "sm_121", r"GB20\d": "sm_120",
}  # fmt: skip
AMD_CHIPS = {
    "Ellesmere|Baffin|Lexa|Polaris|Fiji": "gfx803", "Vega 10": "gfx900", "Vega 20": "gfx906",
    "Arcturus": "gfx908", "Aldebaran": "gfx90a", "Aqua Vanjaram.*MI35": "gfx950",
    "Aqua Vanjaram": "gfx942", "Navi 10": "gfx1010", "Navi 12": "gfx1011", "Navi 14": "gfx1012",
    "Navi 21": "gfx1030", "Navi 22": "gfx1031", "Navi 23": "gfx1032", "VanGogh": "gfx1033",
    "Navi 24": "gfx1034", "Rembrandt": "gfx1035", "Raphael": "gfx1036", "Navi 31": "gfx1100",
    "Navi 32": "gfx1101", "Navi 33": "gfx1102", "Phoenix|HawkPoint": "gfx1103",
    "Strix Halo": "gfx1151", "Strix": "gfx1150", "Krackan2": "gfx1153", "Krackan": "gfx1152",
    "Navi 44": "gfx1200", "Navi 48": "gfx1201",
}  # fmt: skip


def git(clone: str, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", clone, *arguments], text=True)


def pci_devices(text: str, vendor: str) -> dict[str, str]:
    """Lines such as `GP104 [GeForce GTX 1080]`, by device id."""
    block = re.split(r"\n(?=[0-9a-f]{4} )", text.partition(f"\n{vendor}  ")[2])[0]
    return dict(re.findall(r"(?m)^\t([0-9a-f]{4})  (.*)", block))


def target_of(line: str, chips: dict[str, str]) -> str | None:
    return next((target for chip, target in chips.items() if re.match(chip, line)), None)


def nvidia_list(clone: str, revision: str) -> list[tuple[str, str]]:
    readme = git(clone, "show", f"{revision}:README.md")
    return re.findall(r"(?m)^\| (\S.*?) +\| ([0-9A-F]{4})\b", readme)


def nvidia(clone: str, devices: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """Each target and name, with the first driver that lists it where that says anything."""
    tags = sorted(git(clone, "tag").split(), key=Version)
    first: dict[str, str] = {}
    for tag in tags:
        # The README left out the T4 for years, but the driver's own table of names had it.
        table = git(clone, "show", f"{tag}:src/nvidia/generated/g_nv_name_released.h")
        listed = [device for _, device in nvidia_list(clone, tag)]
        for device in listed + re.findall(r"\{ 0x([0-9A-F]{4}),", table):
            first.setdefault(device, tag)
    for name, device in nvidia_list(clone, tags[-1]):
        if target := target_of(devices.get(device.lower(), ""), NVIDIA_CHIPS):
            yield target, name, first[device] if Version(first[device])[0] >= FIRST_TRUSTED else ""
        else:
            print(f"no chip is known for {name} ({device})", file=sys.stderr)
    for line in devices.values():
        target, name = target_of(line, BEFORE_TURING), re.search(r"\[([^/]*)\]$", line)
        if target and name and not (target == "sm_30" and name[1] in NOT_KEPLER):
            yield target, name[1], ""


def amd(ids: str, devices: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    rows = re.findall(r"(?m)^([0-9A-F]{4}),\s+\w+,\s+(.*)", ids)
    for device, name in rows:
        # "Radeon RX Series" and the like are printed for chips of many kinds.
        is_product = re.search(r"\d|VII|Vega", name)
        if is_product and (target := target_of(devices.get(device.lower(), ""), AMD_CHIPS)):
            yield from ((target, each, "") for each in alternatives(name))


def alternatives(name: str) -> list[str]:
    """`Arc Pro A40/A50` is printed for two products, so each is a name too."""
    found = re.fullmatch(r"(.* )(\w+) ?/ ?(\w+)(.*)", name)
    return [name, *(f"{found[1]}{found[n]}{found[4]}" for n in (2, 3))] if found else [name]


def intel_targets(clone: str) -> dict[str, str]:
    """By PCI id. The driver has a list of ids for each IP version."""
    source = git(clone, "grep", "-h", "", "HEAD", "--", "shared/source/*device_ids_configs*", "shared/source/*additional_product_config*")  # fmt: skip
    lists = dict(re.findall(r"(\w+DeviceIds)\{([^}]*)\}", source))
    platforms = git(clone, "show", "HEAD:third_party/aot_config_headers/platforms.h")
    versions = dict(re.findall(r"(\w+) = 0x\w+, +// (\d+\.\d+)\.", platforms))
    targets = {gpu.ip.rpartition(".")[0]: gpu.target for gpu in all_gpus() if gpu.ip}
    configs = git(clone, "show", "HEAD:shared/source/dll/devices/product_config_base.inl")
    return {
        device.lower(): targets[versions[config]]
        for config, name in re.findall(r"DEVICE_CONFIG\((\w+), \w+, (\w+),", configs)
        for device in re.findall(r"0x(\w{4})", lists[name])
    }


def intel(clone: str, targets: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    source = git(clone, "show", "HEAD:shared/source/dll/devices/devices_base.inl")
    for device, name in re.findall(r'NAMEDDEVICE\(0x(\w{4}), \w+, "(.*)"', source):
        yield from ((targets[device.lower()], each, "") for each in alternatives(name))


def main(nvidia_clone: str, intel_clone: str, amdgpu_ids: str, pci_ids: str) -> None:
    pci, ids = (Path(path).read_text("utf-8") for path in (pci_ids, amdgpu_ids))
    by_id = intel_targets(intel_clone)
    rows = [
        *nvidia(nvidia_clone, pci_devices(pci, "10de")),
        *amd(ids, pci_devices(pci, "1002")),
        *intel(intel_clone, by_id),
    ]
    names: dict[str, dict[str, str]] = defaultdict(dict)
    # Of a name with several ids, the one that was listed first counts.
    for target, name, driver in sorted(rows, key=lambda row: (*row[:2], Version(row[2]))):
        names[target].setdefault(name, driver)
    tables = {"names": names, "intel_pci": dict(sorted(by_id.items()))}
    TARGET.write_text(json.dumps(tables, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
