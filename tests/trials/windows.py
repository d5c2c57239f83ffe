"""Windows packages, run under Wine.

Wine loads a module whose import is missing, and fails at the call. So each module calls all its
imports as it starts, and checks that each is the function that it meant.
"""

import os
import shutil
import subprocess
import zlib

from tests.trials import packages
from tests.trials.packages import Package, Part, built

_TOOLS = ("wine", "clang", "lld-link", "llvm-dlltool")
MISSING = None if all(map(shutil.which, _TOOLS)) else f"needs {', '.join(_TOOLS)}"
_KERNEL32 = dict.fromkeys(
    ["ExitProcess", "LoadLibraryExA", "GetProcAddress", "GetEnvironmentVariableA"]
)
_COMMON = """
typedef unsigned long long word;
void ExitProcess(int); void *LoadLibraryExA(const char *, void *, int); void *GetProcAddress(void *, const char *);
int GetEnvironmentVariableA(const char *, char *, int);
extern char __ImageBase;
void *__delayLoadHelper2(unsigned *table, void **slot) {
  char *base = &__ImageBase; void *dll = LoadLibraryExA(base + table[1], 0, 0);
  word import = ((word *)(base + table[4]))[slot - (void **)(base + table[3])];
  if (!dll || !(*slot = GetProcAddress(dll, import >> 63 ? (char *)(import & 0xFFFF) : base + import + 2))) ExitProcess(3);
  return *slot;
}
"""
# 0x1100 looks beside the module, beside the program and in the system, as Python does.
_MAIN = """void start(void) {
  static char path[999]; GetEnvironmentVariableA("OPEN", path, 999);
  ExitProcess(use() || !LoadLibraryExA(path, 0, 0x1100));
}"""
_DLL_MAIN = "int start(void *dll, int why) { if (why == 1 && use()) ExitProcess(4); return 1; }"


def package(chance):
    libraries = [
        Part(
            "bin",
            f"{letter}.dll",
            f"{letter}.dll",
            {f"{letter}_f{n}": 10 * index + n + 1 for n in range(4)},
        )
        for index, letter in enumerate("abcd"[: chance.randint(2, 4)])
    ]
    found = Package(Part("bin", "app.exe", None), Part("plugins", "plug.dll", None), libraries)
    packages.wire(chance, found, numbered=lambda: chance.random() < 0.25)
    for need in found.program.needs:
        need.delay = chance.random() < 0.25
    return found


def rename_file(chance, package, library):
    users = package.users(library)
    library.name = library.own_name = library.name.replace(".dll", "2.dll")
    for _, need in users:
        if chance.random() < 0.7:
            need.name = library.name


def change_case(chance, package, library):
    library.name = library.name.upper()


def change_inner_name(chance, package, library):
    library.traits["inner name"] = "inner.dll"


def swap_ordinals(chance, package, library):
    if len(library.exports) > 1:
        one, other = chance.sample(sorted(library.exports), 2)
        library.exports[one], library.exports[other] = library.exports[other], library.exports[one]


def forward(chance, package, library):
    """Only to a later library, and only what is imported, since the run would not show the rest."""
    later = package.libraries[package.libraries.index(library) + 1 :]
    used = [
        name
        for _, need in package.users(library)
        for name in need.imports
        if name in library.exports
    ]
    if later and used:
        name, target = chance.choice(used), chance.choice(later)
        library.traits.setdefault("forwards", {})[name] = target.name.rpartition(".")[0]
        if chance.random() < 0.7:
            target.exports[name] = library.exports[name]


def drop_names(chance, package, library):
    library.traits["no names"] = True


def change_machine(chance, package, library):
    library.traits["machine"] = "arm64"


def import_what_is_not_there(chance, package, library):
    if users := package.users(library):
        chance.choice(users)[1].imports["later"] = None


CHANGES = [
    packages.remove_export, packages.move_export, packages.delete, packages.move_file, packages.need_another,
    rename_file, change_case, change_inner_name, swap_ordinals, forward, forward, drop_names, change_machine,
    import_what_is_not_there,
]  # fmt: skip


def _import_library(name, imports, machine, cache):
    lines = (
        f"{symbol} @{ordinal} NONAME" if ordinal else symbol for symbol, ordinal in imports.items()
    )
    definition = built(
        ["cp", "/dev/stdin", "OUT"], "\n".join([f"LIBRARY {name}", "EXPORTS", *lines]), cache
    )
    kind = "arm64" if machine == "arm64" else "i386:x86-64"
    return built(["llvm-dlltool", "-m", kind, "-d", definition, "-l", "OUT"], "", cache, ".lib")


def build(part, package, cache):
    def number(name):
        return zlib.crc32(name.encode()) >> 1

    traits, machine = part.traits, part.traits.get("machine", "x86_64")
    forwards = traits.get("forwards", {})
    names = [name for need in part.needs for name in need.imports if name not in part.exports]
    source = _COMMON + "".join(f"int {name}(void);" for name in names)
    source += "".join(
        f"int {n}(void) {{ return {number(n)}; }}" for n in part.exports if n not in forwards
    )
    source += f"static int use(void) {{ return {' || '.join(f'{n}() != {number(n)}' for n in names) or 0}; }}"
    source += _MAIN if part is package.program else _DLL_MAIN
    compiler = ["clang", f"--target={machine}-pc-windows-msvc", "-w", "-c", "-o", "OUT", "-xc", "-"]
    flags = [
        built(compiler, source, cache, ".obj"),
        _import_library("kernel32.dll", _KERNEL32, machine, cache),
    ]
    for need in part.needs:
        flags.append(_import_library(need.name, need.imports, machine, cache))
        flags += [f"/delayload:{need.name}"] if need.delay else []
    if part is not package.program:
        lines = [
            f"{name}={forwards[name]}.{name} @{ordinal}"
            if name in forwards
            else f"{name} @{ordinal}"
            for name, ordinal in part.exports.items()
        ]
        lines = [f"{line} NONAME" if traits.get("no names") else line for line in lines]
        text = "\n".join([f"LIBRARY {traits.get('inner name', part.name)}", "EXPORTS", *lines])
        flags += ["/dll", f"/def:{built(['cp', '/dev/stdin', 'OUT'], text, cache)}"]
    linker = [
        "lld-link",
        "/entry:start",
        "/subsystem:console",
        "/nodefaultlib",
        "/brepro",
        "/out:OUT",
    ]
    return built([*linker, *flags], "", cache, ".dll")


def runs(package, folder):
    quiet = {
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
    }
    for part in package.opened():
        path = "Z:" + str(folder / part.path).replace("/", "\\")
        environment = os.environ | quiet | {"OPEN": path}
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if subprocess.run(
            ["wine", folder / "bin/app.exe"], env=environment, cwd=folder, timeout=300, **silent
        ).returncode:
            return False
    return True
