"""Measure offscope beside the tools that it replaces, as ratios within one run.

Usage: python scripts/benchmark.py [--runs N] [GROUP ...]

Times are elapsed for wheels, and else CPU time with children: the least of N runs. docs/performance.md
says how to fetch the corpus. It runs where `os.wait4` exists, so not on Windows.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import zipfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))
from offscope.model import Import  # noqa: E402
from tests.support import builders, records  # noqa: E402

CORPUS = Path(os.environ.get("OFFSCOPE_CORPUS") or Path.home() / ".cache/offscope-corpus")
ENVIRONMENTS = Path(
    os.environ.get("OFFSCOPE_ENVIRONMENTS") or Path.home() / ".cache/offscope-environments"
)
TRUTH = json.loads((ROOT / "tests/corpus/truth.json").read_text())
OFFSCOPE = [sys.executable, "-m", "offscope"]
TIME_OUT = 300
NM = 'nm -D --defined-only --without-symbol-versions "$1" | cut -c20- | sort'
INFLATE = """import hashlib, sys, zipfile
for path in sys.argv[1:]:
    with zipfile.ZipFile(path) as wheel:
        for name in wheel.namelist():
            hashlib.sha256(wheel.read(name)).digest()"""
READ = INFLATE.replace("hashlib.sha256(wheel.read(name)).digest()", "wheel.read(name)")
# A child starts with its parent's peak memory, so a small process in between does the measuring.
# Linux says how much of each process's memory is private, which is added up ten times a second.
LAUNCH = """import _thread, os, sys, time
def private(pid):
    try:
        own = open(f"/proc/{pid}/status").read().partition("RssAnon:")[2].split()[:1]
        children = (open(f"/proc/{pid}/task/{task}/children").read() for task in os.listdir(f"/proc/{pid}/task"))
        return sum(map(int, own)) + sum(map(private, " ".join(children).split()))
    except OSError:
        return 0
def watch():
    while True:
        peak.append(private(pid))
        time.sleep(0.1)
peak, start = [0], time.perf_counter()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[
    (os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)])
_thread.start_new_thread(watch, ())
_, status, used = os.wait4(pid, 0)
elapsed = time.perf_counter() - start
memory = max(peak) if elapsed > 1 and max(peak) else used.ru_maxrss
print(used.ru_utime + used.ru_stime, memory, os.waitstatus_to_exitcode(status), elapsed)"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    elapsed: float = 0


class Bench:
    def __init__(self, runs: int, folder: Path) -> None:
        self.runs, self.folder, self.missed = runs, folder, 0

    def once(self, command: list[object]) -> Cost | None:
        launch = [sys.executable, "-S", "-c", LAUNCH, *map(str, command)]
        env = os.environ | {"LC_ALL": "C"}
        with subprocess.Popen(
            launch, stdout=subprocess.PIPE, cwd=self.folder, env=env, start_new_session=True
        ) as child:
            timer = threading.Timer(TIME_OUT, os.killpg, (child.pid, 9))
            timer.start()
            words = child.communicate()[0].split()
            timer.cancel()
        if words and command[:3] == OFFSCOPE and int(words[2]) not in (0, 1):
            sys.exit(f"offscope did not finish its work: {command}")
        per_megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
        return (
            Cost(float(words[0]), int(words[1]) / per_megabyte, float(words[3])) if words else None
        )

    def measure(self, *commands: list[object]) -> list[Cost]:
        """In turns, so that a busy moment hits all alike."""
        rounds = [
            [self.once(command) or Cost(TIME_OUT, 0) for command in commands]
            for _ in range(self.runs)
        ]
        return [min(costs) for costs in zip(*rounds, strict=True)]

    def row(self, work: str, figures: str, *held: bool) -> None:
        self.missed += not all(held)
        print(f"| {work} | {figures} | {'yes' if all(held) else 'NO'} |", flush=True)

    def beside(
        self,
        work: str,
        ours: list[object],
        other: list[object],
        most: float,
        megabytes: float = 1e9,
        clock: str = "seconds",
    ) -> None:
        mine, theirs = self.measure([*OFFSCOPE, *ours], other)
        own, base = getattr(mine, clock), getattr(theirs, clock)
        ratio = own / base
        figures = (
            f"{own:.2f} s / {base:.2f} s = {ratio:.2f} (at most {most}), {mine.megabytes:.0f} MB"
        )
        self.row(work, figures, ratio <= most, mine.megabytes <= megabytes)

    def write(self, name: str, content: bytes) -> Path:
        (path := self.folder / name).write_bytes(content)
        return path


def pair(name: str) -> list[Path]:
    return [CORPUS / TRUTH["pairs"][name][side] for side in ("old", "new")]


WHEELS = [CORPUS / f"dpctl-{version}-linux.whl" for version in ("0.20.2", "0.21.0")]


def corpus(bench: Bench) -> None:
    shell = f'names() {{ {NM}; }}; names "$1" > a; names "$2" > b; diff a b'
    llvm, pocl = pair("llvm-19-22"), pair("pocl-6.0-7.1")
    bench.beside(
        "libLLVM 19 -> 22, beside nm, cut, sort and diff",
        ["diff", "--json", *llvm],
        ["sh", "-c", shell, "-", *llvm],
        3,
    )
    importing = [sys.executable, "-c", "import elftools.elf.elffile"]
    bench.beside(
        "libpocl 6.0 -> 7.1, beside importing pyelftools", ["diff", "--json", *pocl], importing, 2.5
    )
    inflating = [sys.executable, "-c", INFLATE, *WHEELS]
    bench.beside(
        "dpctl wheels, beside inflating and hashing",
        ["diff", "--json", *WHEELS],
        inflating,
        5,
        500,
        "elapsed",
    )
    blas = next(CORPUS / path for path in TRUTH["files"] if "sycl_blas" in path)
    [cost] = bench.measure([*OFFSCOPE, "inspect", "--json", blas])
    bench.row(
        "oneMKL BLAS, inspect",
        f"{cost.seconds:.2f} s (at most 5), {cost.megabytes:.0f} MB",
        cost.seconds < 5,
        cost.megabytes < 500,
    )


def types(bench: Bench) -> None:
    pocl = [CORPUS / f"pocl-debug/{version}-gcc/libpocl.so" for version in ("7.0", "7.1")]
    if not pocl[0].exists() or not shutil.which("abidiff"):
        print("| types | skipped: it needs abidiff, and tests/corpus/pocl_debug.sh | |")
        return
    work = "libpocl 7.0 -> 7.1 with debug information, beside abidiff"
    bench.beside(work, ["diff", "--json", *pocl], ["abidiff", *pocl], 0.2)


def torch(bench: Bench) -> None:
    wheels = [CORPUS / f"torch-{version}-linux.whl" for version in ("2.7.0", "2.7.1")]
    if not wheels[0].exists():
        print("| torch | skipped: releases.toml is not fetched | |")
        return
    reading = [sys.executable, "-c", READ, *wheels]
    work = "torch 2.7.0 -> 2.7.1, beside reading every member"
    bench.beside(work, ["diff", "--json", *wheels], reading, 2, 1500, "elapsed")


def check(bench: Bench) -> None:
    if not (wheel := CORPUS / "torch-2.7.1-linux.whl").exists():
        print("| check | skipped: releases.toml is not fetched | |")
        return
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder := bench.folder / "torch")
    libraries = sorted(path for path in folder.rglob("*.so*") if path.is_file())
    bench.beside(
        "check of torch 2.7.1, unpacked, beside nm of its libraries",
        ["check", "--json", folder],
        ["nm", "-D", "--no-sort", *libraries],
        most=20,
        megabytes=300,
    )
    shutil.rmtree(folder)


def doctor(bench: Bench) -> None:
    if not (python := ENVIRONMENTS / "base/bin/python").exists():
        print("| doctor | skipped: tests/corpus/environments.py has not been run | |")
        return
    bench.beside(
        "doctor on torch 2.7.1's environment, beside importing torch",
        ["doctor", ENVIRONMENTS / "base"],
        [python, "-c", "import torch"],
        most=2,
        megabytes=500,
        clock="elapsed",
    )


def scaling(bench: Bench) -> None:
    def exports(count: int, side: int) -> bytes:
        return builders.dll(*(f"_ZN4llvm7f{n:06}Ev" for n in range(side * count // 10, count)))

    def images(count: int, side: int) -> bytes:
        keys = {"triple": "spir64-unknown-unknown"}
        return builders.offload_binary(
            *((builders.spirv(f"k{n}", salt=side), keys) for n in range(count))
        )

    def members(count: int, side: int) -> bytes:
        return builders.zip_of({f"m{n}x.dll": builders.dll("f", f"g{side}") for n in range(count)})

    def log_lines(count: int, side: int) -> bytes:
        return "".join(builders.links(count)).replace("=auto", ("=auto", "=kernel")[side]).encode()

    def linked_libraries(count: int, side: int) -> bytes:
        """Each takes 50 names from each of the five before it."""
        files = []
        for n in range(count):
            before = range(max(n - 5, 0), n)
            imports = tuple(Import(f"f{k}_{i}") for k in before for i in range(50))
            names = [f"f{n}_{i}" for i in range(100 + side)]
            needed = tuple(f"lib{k}x.so" for k in before)
            fields = {"needed": needed, "imports": imports, "runpath": "$ORIGIN"}
            files.append(records.so(*names, path=f"lib{n}x.so", **fields))
        return records.saved(files)

    def files_of_which_half_went(count: int, side: int) -> bytes:
        libraries = (
            records.so("f", path=f"lib{n}x.so", needed=("libc.so.6",)) for n in range(count)
        )
        return records.saved(list(libraries)[:: 1 + side])

    def libraries_that_share_their_symbols(count: int, side: int) -> bytes:
        names = [f"f{i}" for i in range(side, 40)]
        imports = tuple(Import(f"f{i}") for i in range(40))
        fields = {"needed": ("lib0x.so",), "imports": imports, "runpath": "$ORIGIN"}
        users = [records.so(*names, path=f"lib{n}x.so", **fields) for n in range(1, count)]
        return records.saved([records.so(*names, path="lib0x.so"), *users])

    def renamed_compilers(count: int, side: int) -> bytes:
        return records.saved(records.compilers(*(f"clang{n}{'ab'[side]}" for n in range(count))))

    def globs_in_a_policy(count: int, side: int) -> bytes:
        entry = '[[accept]]\nrule = "export.removed"\nsubject = "*f{:06}_*"\nreason = "r"\n'
        bench.write(f"{count}.toml", "".join(map(entry.format, range(count))).encode())
        return builders.dll("f", *(f"a_f{n:06}_x" for n in range(count * (1 - side))))

    def files_with_an_accept_entry_each(count: int, side: int) -> bytes:
        entry = (
            '[[accept]]\nrule = "export.removed"\nsubject = "g"\nfile = "lib{}x.so"\nreason = "r"\n'
        )
        bench.write(f"{count}.toml", "".join(map(entry.format, range(count))).encode())
        names = ("f", "g")[: 2 - side]
        return records.saved([records.so(*names, path=f"lib{n}x.so") for n in range(count)])

    def required_names(count: int, side: int) -> bytes:
        names = [f"f{n:06}" for n in range(10 * count)]
        bench.write(
            f"{count}.toml", f"require = [{{ exports = {json.dumps(names[::10])} }}]".encode()
        )
        return builders.dll(*names)

    def kernels_that_share_their_callees(count: int, side: int) -> bytes:
        """Each kernel calls the first of a chain of functions, whose last one changes."""
        lines = [".version 8.0", ".target sm_80", ".address_size 64"]
        lines.append(f".func f{count}() {{ mov.u32 %r1, {side}; ret; }}")
        lines += [f".func f{n}() {{ call.uni f{n + 1}, (); ret; }}" for n in reversed(range(count))]
        lines += [f".visible .entry k{n}() {{ call.uni f0, (); ret; }}" for n in range(count)]
        return "\n".join(lines).encode()

    def blank_lines_in_a_def_file(count: int, side: int) -> bytes:
        return b"LIBRARY k" + b"\n" * count + b"VERSION 1\nEXPORTS\nf%d\n" % side

    def command(make, count: int) -> list[object]:
        paths = [bench.write(f"{count}-{side}", make(count, side)) for side in (0, 1)]
        has_policy = make in (globs_in_a_policy, files_with_an_accept_entry_each, required_names)
        return [
            *OFFSCOPE,
            "diff",
            "--json",
            *paths,
            *(["--policy", f"{count}.toml"] if has_policy else []),
        ]

    for make, count in (
        (files_of_which_half_went, 500),
        (libraries_that_share_their_symbols, 100),
        (renamed_compilers, 1000),
        (globs_in_a_policy, 1000),
        (files_with_an_accept_entry_each, 300),
        (required_names, 600),
        (kernels_that_share_their_callees, 300),
        (blank_lines_in_a_def_file, 20_000),
        (exports, 6500),
        (images, 3000),
        (members, 200),
        (linked_libraries, 60),
        (log_lines, 500),
    ):
        small, large = bench.measure(command(make, count), command(make, 10 * count))
        time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        work = (
            f"ten times the {make.__name__.replace('_', ' ')}"
            + f" ({count:,} {'links' if make is log_lines else 'at first'})"
        )
        bench.row(
            work,
            f"{time:.1f} times the time, {memory:.1f} times the memory (at most 10)",
            time <= 10,
            memory <= 10,
        )

    small, large = (
        bench.write("small.dll", builders.dll("f")),
        bench.write("large.dll", builders.dll("f", padding=1 << 30)),
    )
    os.truncate(large, large.stat().st_size + (1 << 30))
    bench.beside(
        "a 1 GB DLL, beside a small one",
        ["diff", "--json", large, large],
        [*OFFSCOPE, "diff", "--json", small, small],
        2,
        150,
    )

    with (log := bench.folder / "large.log").open("w") as file:
        file.writelines(builders.links(200_000_000 // len(next(builders.links(1)))))
    [cost] = bench.measure([*OFFSCOPE, "inspect", "--json", log])
    bench.row(
        "a 200 MB log, all of it device links",
        f"{cost.seconds:.1f} s (at most 10), {cost.megabytes:.0f} MB (at most 200)",
        cost.seconds < 10,
        cost.megabytes < 200,
    )


def sets(bench: Bench) -> None:
    if not WHEELS[0].exists():
        print("| sets | skipped: the corpus is not fetched | |")
        return
    # The two wheels of a release have different binaries, so the set gains nothing from sharing.
    tags = {"linux": "manylinux_2_28_x86_64", "win64": "win_amd64"}
    for version in ("0.20.2", "0.21.0"):
        (bench.folder / version).mkdir()
        for system, tag in tags.items():
            name = f"{version}/dpctl-{version}-cp312-cp312-{tag}.whl"
            shutil.copy(CORPUS / f"dpctl-{version}-{system}.whl", bench.folder / name)
    each = 'for tag in $TAGS; do "$@" diff --json 0.20.2/*$tag.whl 0.21.0/*$tag.whl; done'
    bench.beside(
        "dpctl's Linux and Windows wheels as a set, beside one after another",
        ["diff", "--json", "0.20.2", "0.21.0"],
        ["sh", "-c", each.replace("$TAGS", " ".join(tags.values())), "sh", *OFFSCOPE],
        most=1,
    )

    def command(count: int) -> list[object]:
        folders = [bench.folder / f"{count}-wheels-{side}" for side in (0, 1)]
        for side, folder in enumerate(folders):
            folder.mkdir()
            for number in range(count):
                tag = f"cp3{number}-cp3{number}-win_amd64"
                names = [f"f{number}_{n}" for n in range(side, 500)]
                members = {f"k/m{n}.py": b"%d" % (n * side) for n in range(100)}
                members["k/k.dll"] = builders.dll(*names)
                members[f"k-{side}.dist-info/WHEEL"] = f"Tag: {tag}".encode()
                (folder / f"k-{side}-{tag}.whl").write_bytes(builders.zip_of(members))
        return [*OFFSCOPE, "diff", *folders]

    small, large = bench.measure(command(10), command(100))
    time = large.seconds / small.seconds
    figures = f"{time:.1f} times the time (at most 10)"
    bench.row("ten times the wheels (10 at first)", figures, time <= 10)


def tui(bench: Bench) -> None:
    def probe(*arguments: object) -> dict[str, float]:
        command = [sys.executable, ROOT / "scripts/benchmark_tui.py", *map(str, arguments)]
        runs = [
            json.loads(subprocess.check_output(command, cwd=bench.folder, timeout=TIME_OUT))
            for _ in range(bench.runs)
        ]
        return {key: min(run[key] for run in runs) for key in runs[0]}

    names = (f"_ZN4llvm12SelectionDAG9get{n:06}ERKNS_5SDLocENS_3EVTE" for n in range(65_000))
    bare, rows = probe("bare"), probe("rows", bench.write("many.dll", builders.dll(*names)))
    ratio = rows["frame"] / bare["frame"]
    bench.row(
        "TUI: first frame, beside a bare Textual app",
        f"{rows['frame']:.2f} s / {bare['frame']:.2f} s = {ratio:.2f} (at most 1.5)",
        ratio <= 1.5,
    )
    bench.row(
        "TUI: 65,000 exports on screen",
        f"{rows['rows']:.2f} s later (at most 1)",
        rows["rows"] <= 1,
    )
    for key in ("substring", "glob", "regex", "fuzzy", "page"):
        bench.row(
            f"TUI: slowest keystroke, {key}",
            f"{1000 * rows[key]:.0f} ms (at most 100)",
            rows[key] < 0.1,
        )
    if WHEELS[0].exists():
        busy = probe("busy", *WHEELS)
        bench.row(
            "TUI: while two wheels load",
            f"help opens in {busy['help']:.2f} s, quits in {busy['quit']:.2f} s",
            max(busy["help"], busy["quit"]) < 1,
        )


def others(bench: Bench) -> None:
    tools = {
        "abidiff": ["abidiff"],
        "abicheck": ["abicheck", "compare"],
        "diffoscope": ["diffoscope"],
    }
    for tool, command in tools.items():
        for name, paths in (("libpocl", pair("pocl-6.0-7.1")), ("libLLVM", pair("llvm-19-22"))):
            if not shutil.which(tool):
                print(f"| {tool}, {name} | not installed | |")
            else:
                cost = bench.once([*command, *paths])
                print(
                    f"| {tool}, {name} | {f'{cost.seconds:.2f} s, {cost.megabytes:.0f} MB' if cost else f'stopped after {TIME_OUT} s'} | |",
                    flush=True,
                )


def main() -> int:
    groups = {
        group.__name__: group
        for group in (corpus, types, torch, check, doctor, scaling, sets, tui, others)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(groups))
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    compileall.compile_dir(ROOT / "offscope", quiet=1)  # as an installed copy is
    print("| Work | Measured | Target met |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.runs, Path(folder))
        for name in arguments.groups or groups:
            if name in ("corpus", "others") and not pair("llvm-19-22")[0].exists():
                print(f"| {name} | skipped: the corpus is not fetched | |")
            else:
                groups[name](bench)
    return int(bench.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
