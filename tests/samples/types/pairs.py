"""Builds the pairs of pairs.toml into pairs.tar.xz, and runs each program on both libraries.

Given names, it builds only those pairs, and keeps the others. Needs gcc, g++ and clang, on x86-64 Linux.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
CHOICE = re.compile(r"\[\[(?!\[)(.*?)\|(.*?)\]\]", re.DOTALL)
FLAGS = ["-O2", "-g", "-w", "-Wl,-z,noseparate-code"]


def build(name, pair, sources, out):
    cxx = name.startswith("cxx-")
    compiler = [pair.get("compiler", "g++" if cxx else "gcc"), *FLAGS]
    compiler += pair.get("flags", [])
    compiler.append(f"-fdebug-prefix-map={sources}=.")
    library, program = ("lib.cpp", "use.cpp") if cxx else ("lib.c", "use.c")
    texts = {
        "lib.h": pair["header"],
        "private.h": pair.get("private", ""),
        "lib.map": pair.get("versions", "{ global: *; };"),
        library: f'#include "lib.h"\n#include "private.h"\n{pair["library"]}',
        program: f'#include "lib.h"\n{pair.get("top", "")}\nint main() {{ return !({pair["main"]}); }}',
    }
    units = [library]
    if "second" in pair:
        units.append(f"second-{library}")
        texts[units[1]] = f'#include "lib.h"\n{pair["second"]}'
    for side, choice in (("new", r"\2"), ("old", r"\1")):
        for file, text in texts.items():
            (sources / file).write_text(CHOICE.sub(choice, text) + "\n")
        (out / side).mkdir(parents=True)
        shared = ["-shared", "-fPIC", "-Wl,-soname,libcase.so,--version-script=lib.map"]
        command = [*compiler, *shared, *units, "-o", out / side / "libcase.so"]
        subprocess.run(command, cwd=sources, check=True)
    command = [*compiler, program, out / "old/libcase.so", "-o", out / "use"]
    subprocess.run(command, cwd=sources, check=True)


def runs(out, side):
    environment = {"LD_LIBRARY_PATH": str(out / side)}
    return subprocess.run(out / "use", env=environment, capture_output=True).returncode == 0


with tempfile.TemporaryDirectory() as sources, tempfile.TemporaryDirectory() as built:
    pairs = tomllib.loads((HERE / "pairs.toml").read_text())
    if names := sys.argv[1:]:
        subprocess.run(["tar", "-C", built, "-xf", HERE / "pairs.tar.xz"], check=True)
    for name in names or pairs:
        pair = pairs[name]
        shutil.rmtree(Path(built, name), ignore_errors=True)
        build(name, pair, Path(sources), Path(built, name))
        assert runs(Path(built, name), "old"), f"{name} fails with its own library"
        assert runs(Path(built, name), "new") == pair["runs"], f"{name} does not do as it says"
    plain = ["--sort=name", "--owner=0", "--group=0", "--mtime=@0"]
    subprocess.run(["tar", *plain, "-C", built, "-cJf", HERE / "pairs.tar.xz", "."], check=True)
