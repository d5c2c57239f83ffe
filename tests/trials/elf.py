"""ELF packages, run under this machine's glibc. Names that start with `v` are variables."""

import platform
import shutil
import subprocess

from tests.trials import packages
from tests.trials.packages import Package, Part, built

MISSING = (
    None if platform.libc_ver()[0] == "glibc" and shutil.which("gcc") else "needs gcc and glibc"
)
_MAIN = """
#include <dlfcn.h>
int main(int count, char **paths) { return use() || (count > 1 && !dlopen(paths[1], RTLD_NOW)); }
"""


def package(chance):
    inherited = chance.random() < 0.3
    libraries = []
    for letter in "abcd"[: chance.randint(2, 4)]:
        version = chance.choice([None, f"{letter.upper()}_1"])
        exports = dict.fromkeys([*(f"{letter}_f{n}" for n in range(3)), f"v_{letter}"], version)
        library = Part("lib", f"lib{letter}.so.1", f"lib{letter}.so.1", exports)
        if chance.random() < 0.4:
            library.name, library.links = f"{library.name}.0", [library.name]
        # Under an RPATH, a library can do without a path of its own.
        if not inherited or chance.random() < 0.5:
            library.traits["path"] = "$ORIGIN"
        libraries.append(library)
    traits = {"path": "$ORIGIN/../lib", "inherited": inherited}
    found = Package(
        Part("bin", "app", None, traits=traits),
        Part("plugins", "plug.so", None, traits=dict(traits)),
        libraries,
    )
    packages.wire(chance, found)
    return found


def rename_file(chance, package, library):
    library.name, library.links = f"{library.own_name}.5", []


def version_file(chance, package, library):
    library.name, library.links = f"{library.own_name}.7", [library.own_name]


def raise_soname(chance, package, library):
    users = package.users(library)
    library.name = library.own_name = library.own_name.replace(".so.1", ".so.2")
    library.links = []
    for _, need in users:
        if chance.random() < 0.8:
            need.name = library.own_name


def change_path(chance, package, library):
    part = chance.choice([library, package.program, package.plugin])
    part.traits["path"] = chance.choice(
        [None, "$ORIGIN", "$ORIGIN/../lib64", "$ORIGIN/../lib64:$ORIGIN/../lib"]
    )


def change_path_kind(chance, package, library):
    part = chance.choice([library, package.program, package.plugin])
    part.traits["inherited"] = not part.traits.get("inherited")


def drop_need(chance, package, library):
    """The user keeps its imports, as after a link that leaves the library out."""
    if users := package.users(library):
        user, need = chance.choice(users)
        if user is not package.program:
            user.needs.remove(need)
            user.traits["loose"] = [*user.traits.get("loose", ()), *need.imports]


def change_versions(chance, package, library):
    version = chance.choice([None, "NEW_2", "NEW_2"])
    names = sorted(library.exports)
    for name in chance.choice([names, names[:1], names[1:]]):
        library.exports[name] = version
    if chance.random() < 0.4:
        for _, need in package.users(library):
            need.imports = {
                name: library.exports.get(name, was) for name, was in need.imports.items()
            }


def hide_version(chance, package, library):
    name = chance.choice(sorted(library.exports))
    library.exports[name] = library.exports[name] or "OLD_0"
    library.traits["hidden"] = name


def protect(chance, package, library):
    library.traits["protected"] = True


def import_weakly(chance, package, library):
    library.traits["weak"] = "nowhere"


def import_what_is_not_there(chance, package, library):
    if users := package.users(library):
        chance.choice(users)[1].imports[f"{library.name[3]}_later"] = next(
            iter(library.exports.values())
        )


def use_libc(chance, package, library):
    library.traits["libc"] = True


CHANGES = [
    packages.remove_export, packages.move_export, packages.move_export, packages.delete, packages.move_file,
    packages.need_another, rename_file, version_file, raise_soname, change_path, change_path_kind, drop_need,
    change_versions, change_versions, hide_version, protect, import_weakly, import_what_is_not_there, use_libc,
]  # fmt: skip


def _library(own_name, exports, traits, cache, body="", flags=()):
    lines, nodes = [body], {}
    for name, version in exports.items():
        if name[0] == "v":
            visibility = (
                '__attribute__((visibility("protected")))' if traits.get("protected") else ""
            )
            lines.append(f"{visibility} int {name} = 1;")
            lines.append(
                f"__attribute__((constructor)) static void set_{name}(void) {{ {name} = 7; }}"
            )
        else:
            lines.append(f"int {name}(void) {{ return 7; }}")
        if version:
            nodes.setdefault(version, []).append(name)
            if name == traits.get("hidden"):
                lines.append(f'__asm__(".symver {name}, {name}@{version}, remove");')
    flags = [*flags, *([f"-Wl,-soname,{own_name}"] if own_name else [])]
    if nodes:
        script = "".join(
            f"{version} {{ {'; '.join(names)}; }};" for version, names in sorted(nodes.items())
        )
        flags.append(f"-Wl,--version-script={built(['cp', '/dev/stdin', 'OUT'], script, cache)}")
    return built(
        ["gcc", "-shared", "-fPIC", "-o", "OUT", "-xc", "-", "-xnone", *flags],
        "\n".join(lines),
        cache,
    )


def build(part, package, cache):
    """Each part is linked against stand-ins for the libraries as it saw them."""
    traits = part.traits
    names = [*(name for need in part.needs for name in need.imports), *traits.get("loose", ())]
    names = [name for name in dict.fromkeys(names) if name not in part.exports]
    body = "".join(
        f"extern int {name};" if name[0] == "v" else f"int {name}(void);" for name in names
    )
    checks = [f"{name} != 7" if name[0] == "v" else f"{name}() != 7" for name in names]
    if weak := traits.get("weak"):
        body += f"__attribute__((weak)) int {weak}(void);"
        checks.append(f"{weak} != 0")
    if traits.get("libc"):
        body += "int getpid(void);"
        checks.append("!getpid()")
    body += f"__attribute__((used)) static int use(void) {{ return {' || '.join(checks) or 0}; }}"
    flags = [
        "-Wl,--no-as-needed",
        *(_library(n.name, n.imports, {}, cache) for n in part.needs),
        "-Wl,--as-needed",
    ]
    if path := traits.get("path"):
        flags += [
            f"-Wl,-rpath,{path},--{'disable' if traits.get('inherited') else 'enable'}-new-dtags"
        ]
    if part is package.program:
        return built(
            ["gcc", "-o", "OUT", "-xc", "-", "-xnone", *flags, "-ldl"], body + _MAIN, cache
        )
    return _library(part.own_name, part.exports, traits, cache, body, flags)


def runs(package, folder):
    return all(
        subprocess.run(
            [folder / "bin/app", folder / part.path], env={"LD_BIND_NOW": "1"}, capture_output=True
        ).returncode
        == 0
        for part in package.opened()
    )
