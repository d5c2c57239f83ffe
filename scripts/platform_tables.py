"""Renews three tables in offscope/platforms/knowledge from the lists that others keep.

python scripts/platform_tables.py manylinux AUDITWHEEL.whl
python scripts/platform_tables.py dlls DELVEWHEEL.whl
python scripts/platform_tables.py api-sets FOLDER  (sets61.htm to sets63.htm of Geoff Chappell's site)
"""

import argparse
import json
import re
import textwrap
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from offscope.names.versions import Version

KNOWLEDGE = Path(__file__).parent.parent / "offscope/platforms/knowledge"
MACHINES = {"i686": "x86", "aarch64": "arm64", "armv7l": "arm"}


def wrapped(names: Iterable[str]) -> str:
    return textwrap.fill(" ".join(sorted(names)), 120, break_on_hyphens=False)


def origin(wheel: Path) -> str:
    project, version, *_ = wheel.name.split("-")
    return f"From scripts/platform_tables.py, on {project} {version}."


def manylinux(wheel: Path) -> Iterator[str]:
    with zipfile.ZipFile(wheel) as archive:
        policies = json.loads(archive.read("auditwheel/policy/manylinux-policy.json"))
    yield "# What a manylinux wheel may ask of the system, by the glibc of its tag."
    yield f"# {origin(wheel)}"
    first: dict[str, str] = {}
    ceilings: dict[str, dict[str, list[str]]] = {}
    for policy in policies[1:]:
        glibc = ".".join(policy["name"].split("_")[1:])
        for library in policy["lib_whitelist"]:
            first.setdefault(library, glibc)
        for machine, families in policy["symbol_versions"].items():
            highest = []
            for family, versions in families.items():
                numbered = [version for version in versions if version[0].isdigit()]
                if family != "GLIBC":
                    highest.append(f"{family}_{max(numbered, key=Version, default='0')}")
            ceilings.setdefault(MACHINES.get(machine, machine), {})[glibc] = highest
    yield "\n# The libraries that it may leave out, each with the first tag that allows it.\n[libraries]"
    yield from (f'"{library}" = "{glibc}"' for library, glibc in sorted(first.items()))
    yield "\n# The highest symbol versions that it may need. 0 stands for none."
    for machine, rows in sorted(ceilings.items()):
        yield f"[ceilings.{machine}]"
        yield from (f'"{glibc}" = "{" ".join(highest)}"' for glibc, highest in rows.items())


def dlls(wheel: Path) -> Iterator[str]:
    with zipfile.ZipFile(wheel) as archive:
        source = archive.read("delvewheel/_dll_list.py").decode()
    yield f"# The DLLs of Windows 7 to 11, for x86, x64 or ARM. {origin(wheel)}"
    lists = re.findall(r"(?ms)^ignore_names_\w+ = \{(.*?)^\}", source)
    names = re.findall(r"'([^' ]+)'", "".join(lists))
    # Windows keeps a libcrypto.dll for its own SSH, but a build that asks for one means OpenSSL's.
    others = ("api-ms-", "ext-ms-", "libcrypto.dll")
    yield wrapped({name for name in names if not name.startswith(others)})


def api_sets(folder: Path) -> Iterator[str]:
    yield "# The API sets that each Windows added, by its kernel's version, without `api-ms-win-`."
    yield "# From scripts/platform_tables.py, on Geoff Chappell's history of ApiSetSchema.dll."
    for version in ("6.1", "6.2", "6.3"):
        page = (folder / f"sets{version.replace('.', '')}.htm").read_text(encoding="utf-8")
        first_cells = re.findall(r"(?s)<tr>\s*<td[^>]*>(.*?)</td>", page)
        names = re.findall(r"api-ms-win-([\w-]+)", " ".join(first_cells).lower())
        yield f'"{version}" = """\n{wrapped(set(names))}\n"""'


TABLES = {
    "manylinux": (manylinux, "manylinux.toml"),
    "dlls": (dlls, "windows_dlls.txt"),
    "api-sets": (api_sets, "api_sets.toml"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("source", type=Path)
    args = parser.parse_args()
    lines, name = TABLES[args.table]
    (KNOWLEDGE / name).write_text("\n".join(lines(args.source)) + "\n", encoding="utf-8")
