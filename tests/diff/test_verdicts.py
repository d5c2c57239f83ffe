"""Every rule, and every branch of its severity, as (old, new, findings).

A list stands for a folder. With no old side, the row is for `offscope check`. The findings are all
that the report may hold, each as `rule severity`, with `gap` for a gap.
"""

import pytest
from msgspec.structs import replace

from offscope.diff.rules import RULES
from offscope.model import Compiler, Export, File, Gap, Import, Section
from tests.support.records import (
    coded,
    coff,
    compilers,
    function,
    gpu,
    image,
    kernel,
    link,
    log,
    other,
    package,
    pe,
    program,
    saved,
    so,
    variable,
    wheel,
)

INLINE = function("_ZN1k1fIiEEvv", binding="weak")
LLVM = "_ZN4llvm6Module4dumpEv"
MANY = [f"f{number:05}" for number in range(65_536)]
MANYLINUX = "cp39-abi3-manylinux_2_28_x86_64"
LIBC = ("libk.so", "libc.so.6")
DISPOSE = "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE10_M_disposeEv"
TGTSYM = Section(".tgtsym", 49)
BLAS, INDEX = gpu("gfx906", path="libblas.so"), "blas/library/TensileLibrary_lazy_gfx906.dat"
FAMILY, API = ["own_a", "own_b", "own_c"], [f"cl_{letter}" for letter in "abcdefghijklmnop"]
NEAR = 52_428  # 80% of 65,535


def cut(part):
    return (Gap(part, "truncated", "it is cut short"),)


def needs(*versions):
    imports = tuple(Import("f", "libc.so.6", version) for version in versions)
    return so(needed=("libc.so.6",), imports=imports)


def numbered(**ordinals):
    return pe(*(Export(name, kind="function", ordinal=n) for name, n in ordinals.items()))


def k(**fields):
    return gpu(image("sm_90", kernel(**fields)))


def sm90(*kernels, **fields):
    return gpu(image("sm_90", *kernels, **fields))


def intel(*devices, **fields):
    return image("spir64_gen", devices=devices, **fields)


def ptx(version):
    return image("compute_80", facts={"PTX version": version})


def fatbin(number, *targets):
    return [image(target, unit=number) for target in targets]


def inferred(split):
    return so(option_sets=(link(evidence="inferred", options={"split": split}),))


def accept(rule, **keys):
    lines = (
        f'{key} = "{value}"' for key, value in ({"rule": rule, "reason": "Fine."} | keys).items()
    )
    return "\n".join(["[[accept]]", *lines])


def uses(*imports, path="plug.so", needed=("libk.so",), **fields):
    imports = tuple(Import(item) if isinstance(item, str) else item for item in imports)
    return so(
        **{"path": path, "soname": None, "imports": imports, "needed": needed, "runpath": "$ORIGIN"}
        | fields
    )


def extension(*imports, path="k/_m.abi3.so", needed=("libc.so.6",), **fields):
    found = uses("PyModule_Create2", *imports, path=path, needed=needed, **fields)
    return replace(found, exports=(function("PyInit__m"),))


def glibc(version):
    return Import("f", "libc.so.6", f"GLIBC_{version}")


def dll_user(*names, library="k.dll", **fields):
    return pe(imports=tuple(Import(name, library) for name in names), **{"path": "u.dll"} | fields)


def flagged(flag):
    return log(link(ignored_flags=(flag,)))


def ns(name):
    return [f"_ZTSN1{name}1kI{t}EE" for t in "bci"]


# fmt: off
EXPORTS = {
    "nothing changed": (so("f"), so("f"), ""),
    "a function grew": (so(function("f", size=1)), so(function("f", size=9)), ""),
    "removed": (so("f", "g"), so("f"), "export.removed breaking"),
    "added": (so("f"), so("f", "g"), "export.added info"),
    "an inline copy went": (so("f", INLINE), so("f"), "export.removed-weak warning"),
    "a weak C function went": (so("f", function("g", binding="weak")), so("f"), "export.removed breaking"),
    "a linker's marker went": (so("f", function("_end", kind="other")), so("f"), "export.generated info"),
    "a linker's marker came": (so("f"), so("f", "_init"), "export.generated info"),
    "a linker's marker changed": (so("_init"), so(variable("_init", 4)), ""),
    "a function called end went": (so("f", "end"), so("f"), "export.removed breaking"),
    "an ordinal got a name": (pe(Export(ordinal=1)), pe("f"), "export.removed warning, export.added info, export.model info"),
    "an ordinal went": (pe(Export(ordinal=1), Export(ordinal=2)), pe(Export(ordinal=1)), "export.removed breaking"),
    "a version moved": (so(function("f", "V1")), so(function("f", "V2")), "export.version-moved breaking"),
    "versions went, the table stayed": (so(function("f", "V1")), so("f", version_table=True), "export.version-moved warning"),
    "versions went with their table": (so(function("f", "V1")), so("f"), "export.version-moved breaking"),
    "a version went, another is defined": (so(function("f", "V1")), so("f", versions=("V2",), version_table=True), "export.version-moved breaking"),
    "a name left a version that lives on": (so(function("f", "V1"), function("g", "V1")), so(function("f", "V2"), function("g", "V1")), "export.removed breaking, export.added info"),
    "given a version": (so("f"), so(function("f", "V1")), "export.changed info"),
    "given only the oldest version": (so("f"), so(function("f", "V1", default=False)), "export.changed info"),
    "given only a later version": (so("f"), so(function("f", "V2", default=False), versions=("V1", "V2")), "export.changed breaking"),
    "no longer the default": (so(function("f", "V1")), so(function("f", "V1", default=False)), "export.changed info"),
    "an unused version node went": (so("f", versions=("V1",)), so("f"), "export.changed info"),
    "function to data": (so("f"), so(variable("f", 4)), "export.changed breaking"),
    "function to ifunc": (so("f"), so(function("f", kind="ifunc")), "export.changed info"),
    "a symbol got a type": (so(function("f", kind="other")), so("f"), "export.changed info"),
    "function to data in a DLL": (pe("f"), pe(Export("f", kind="data", ordinal=1)), "export.changed warning"),
    "a variable grew": (so(variable("v", 4)), so(variable("v", 8)), "export.changed warning"),
    "a variable shrank": (so(variable("v", 8)), so(variable("v", 4)), "export.changed breaking"),
    "a thread's variable shrank": (so(function("v", kind="tls", size=8)), so(function("v", kind="tls", size=4)), "export.changed breaking"),
    "an inline variable shrank": (so(variable("_ZTV1k", 8, binding="weak")), so(variable("_ZTV1k", 4, binding="weak")), "export.changed warning"),
    "a copied variable grew": (so(variable("v", 4)), so(variable("v", 8)), "export.changed breaking", {"consumer": program(Import("v", copy_size=4))}),
    "a variable that is not copied grew": (so(variable("v", 4)), so(variable("v", 8)), "export.changed warning", {"consumer": program("v")}),
    "binding": (so("f"), so(function("f", binding="weak")), "export.changed info"),
    "protected": (so("f"), so(function("f", visibility="protected")), "export.changed info"),
    "hidden, in an object": (so("f", type="object"), so(function("f", visibility="hidden"), type="object"), "export.changed warning"),
    "forwarded": (pe("f"), pe(Export("f", ordinal=1, forwarder="kernel32.Sleep")), "export.changed warning"),
    "no longer forwarded": (pe(Export("f", ordinal=1, forwarder="kernel32.Sleep")), pe("f"), "export.changed info"),
    "a chosen ordinal moved": (numbered(f=5), numbered(f=6), "export.changed breaking"),
    "ordinals shifted": (pe("g"), pe("f", "g"), "export.added info, export.ordinals-shifted info"),
    "dllexport went": (coff("f", export_requests=("f",)), coff("f"), "export.changed warning"),
    "dllexport came": (coff("f"), coff("f", export_requests=("f",)), "export.changed info"),
    "the second table of an ARM64X DLL": (pe("f", ec_exports=pe("f", "g").exports), pe("f", ec_exports=pe("f").exports), "export.removed breaking"),
    "across platforms, by bare names": (so(function("f", "V1"), variable("v", 4)), pe("f", "v"), ""),
    "a leak": (so("f"), so("f", LLVM), "export.leaked warning"),
    "a leak, checked alone": (None, so("f", LLVM), "export.leaked warning"),
    "a leak that was there": (so(LLVM), so(LLVM, "f"), "export.added info"),
    "a leak in a new file": ([so()], [so(), so(LLVM, path="libn.so")], "export.leaked warning, file.added info"),
    "a library's own names are no leak": (None, so(LLVM, path="libLLVM.so"), ""),
    "a program leaks nothing": (None, so(LLVM, type="executable"), ""),
    "near the ordinal limit": (None, pe(*MANY[:NEAR]), "export.ordinal-limit warning"),
    "just under it": (None, pe(*MANY[: NEAR - 1]), ""),
    "no nearer than before": (pe(*MANY[:NEAR]), pe(*MANY[:NEAR], size=1), ""),
    "archives at the limit": (None, coff(*MANY[:-1]), "export.ordinal-limit warning"),
    "archives over the limit": (None, coff(*MANY), "export.ordinal-limit breaking"),
    "archives with marked exports": (None, coff(*MANY, export_requests=("f00001",)), ""),
    "another linker": (pe("f", linker="GNU ld"), pe("f", linker="lld"), "export.model info"),
    "given a later version, as the default": (so("f"), so(function("f", "V2"), versions=("V1", "V2")), "export.changed info"),
    "dllexport, with a gap on the new side": (coff("f", export_requests=("f",)), coff("f", gaps=cut("exports")), "gap"),
    "dllexport, with a gap on the old side": (coff("f", gaps=cut("exports")), coff("f", export_requests=("f",)), "gap"),
    "version nodes across platforms": (so("f", versions=("V1",)), pe("f"), ""),
    "ordinals are PE's": (None, so(*(function(name, ordinal=n) for n, name in enumerate(MANY[:NEAR], 1))), ""),
    "archives just at the warning": (None, coff(*MANY[:NEAR]), "export.ordinal-limit warning"),
    "archives no nearer than before": (coff(*MANY[:NEAR]), coff(*MANY[:NEAR], size=1), ""),
    "archives further from it": (coff(*MANY[: NEAR + 1]), coff(*MANY[:NEAR]), "export.removed breaking"),
    "a family of three went": (so("cl_a", *FAMILY), so("cl_a"), "export.removed breaking, export.model info"),
    "a family of two is no model": (so("cl_a", *FAMILY[:2]), so("cl_a"), "export.removed breaking"),
    "nor a small share": (so(*API, *FAMILY), so(*API), "export.removed breaking"),
    "unless the linker changed": (so(*API, *FAMILY, linker="GNU ld"), so(*API, linker="lld"), "export.removed breaking, export.model info"),
    "nor one name for another": (so("cl_a", *FAMILY), so("cl_a", "cl_b"), "export.removed breaking, export.added info"),
    "nor the loss of all": (so(*FAMILY), so(), "export.removed breaking"),
    "one family came, which is new API": (so("cl_a"), so("cl_a", *FAMILY), "export.added info"),
    "several families came": (so("cl_a"), so("cl_a", *FAMILY, "aux_a"), "export.added info, export.model info"),
    "instances come and go under any model": (so("cl_a", *(function(f"_ZNSt6vectorIiE{n}Ev", binding="weak") for n in ("1a", "1b", "1c"))), so("cl_a"), "export.removed-weak warning"),
    "a gap in the new table": (so("f", "g"), so("f", "h", gaps=cut("exports")), "export.added info, gap"),
    "a gap in the old table": (so("f", "g", gaps=cut("exports")), so("f", "h"), "export.removed breaking, gap"),
}

FILES = {
    "a library went": ([so(), so(path="libb.so")], [so()], "file.removed breaking"),
    "an archive went": ([so(), coff(path="b.a")], [so()], "file.removed breaking"),
    "device code went": ([so(), File(path="k.spv", format="spirv", images=(image("spir64"),))], [so()], "file.removed breaking"),
    "a text went": ([so(), other("README")], [so()], "file.removed info"),
    "a library came": ([so()], [so(), so(path="libb.so")], "file.added info"),
    "a text changed": ([other("README", "a")], [other("README", "b")], "file.changed info"),
    "a library moved": ([so(path="a/libk.so")], [so(path="b/libk.so")], "file.changed info"),
    "a list of files that is cut": ([so(), so(path="libb.so")], [so(), File(path=".", format="directory", gaps=cut("members"))], "gap"),
    "an old list of files that is cut": ([so(), File(path=".", format="directory", gaps=cut("members"))], [so(), so(path="libb.so")], "gap"),
    "a library became a text": ([so()], [other("libk.so")], "gap"),
    "the SONAME's link went": ([so(path="libk.so.1.0", soname="libk.so.1", links=("libk.so.1",))], [so(path="libk.so.1.0", soname="libk.so.1")], "file.removed breaking"),
    "the linker's link went": ([so(path="libk.so.1", links=("libk.so",))], [so(path="libk.so.1")], "file.removed info"),
    "a link leads elsewhere": ([so(links=("libx.so",)), so(path="libb.so")], [so(), so(path="libb.so", links=("libx.so",))], "file.removed warning"),
    "a link that stays": ([so(links=("libx.so",))], [so(links=("libx.so",), size=1)], ""),
    "a link's version moved": ([so(links=("libx.so.1.1",))], [so(links=("libx.so.1.2",))], ""),
    "the only link of its name went": ([so(links=("libx.so",))], [so()], "file.removed breaking"),
    "a versioned one too": ([so(links=("libx.so.1",))], [so()], "file.removed breaking"),
    "a text's link went": ([so(), replace(other("README"), links=("NEWS",))], [so(), other("README")], "file.removed info"),
    "links of files given by name": (so(links=("libx.so",)), so(), ""),
    "a second name went": ([so(path="libk.so.1"), so(path="libk.so.1.0", soname="libk.so.1", copy_of="libk.so.1")], [so(path="libk.so.1")], "file.removed info"),
    "an unreadable file hides what it is": (so(), File(path="libn.so", format="unknown", gaps=cut("file")), "gap"),
    "an archive became an object": (coff("f"), coff("f", type="object"), ""),
    "an archive in another format": (coff("f"), replace(coff("f", type="object"), format="coff"), "file.identity warning"),
    "a DLL beside its import library": (pe("f"), coff("f", type="import library", dll_name="k.dll"), ""),
    "a SONAME with another Python tag": (so(soname="k.cpython-311-x86_64-linux-gnu.so"), so(soname="k.cpython-312-x86_64-linux-gnu.so"), "file.identity info"),
    "a program's name": ([program(path="app-1", needed=())], [program(path="app-2", needed=())], ""),
    "a file's name, with a SONAME": ([so(path="libk.so.1", soname="libk.so", links=("libk.so",))], [so(path="libk.so.2", soname="libk.so", links=("libk.so",))], ""),
    "an archive's other member": (coff(other_members={"a": "1"}), coff(other_members={"a": "2"}), "file.changed info"),
    "with a gap in the new members": (coff(other_members={"a": "1"}), coff(gaps=cut("members")), "gap"),
    "with a gap in the old members": (coff(gaps=cut("members")), coff(other_members={"a": "1"}), "gap"),
    "SONAME": (so(soname="libk.so.1"), so(soname="libk.so.2"), "file.identity breaking"),
    "a SONAME went": (so(), so(soname=None), "file.identity breaking"),
    "a SONAME came": (so(soname=None), so(), "file.identity info"),
    "DLL name": (pe(), pe(dll_name="k2.dll"), "file.identity breaking"),
    "DLL name, in other case": (pe(), pe(dll_name="K.DLL"), ""),
    "machine": (so(), so(machine="arm64"), "file.identity breaking"),
    "ARM64 to ARM64X": (pe(machine="arm64"), pe(machine="arm64x"), "file.identity info"),
    "library to archive": (so(), so(type="static library"), "file.identity breaking"),
    "file name, with no SONAME": ([so(path="libk.so.1", soname=None)], [so(path="libk.so.2", soname=None)], "file.identity warning"),
    "file names given together": (so(path="a.so", soname=None), so(path="b.so", soname=None), ""),
    "a new dependency": (so(), so(needed=("libnew.so.1",)), "dependency.changed warning"),
    "a newer dependency": (so(needed=("libd.so.1",)), so(needed=("libd.so.2",)), "dependency.changed warning"),
    "a dependency went": (so(needed=("libd.so.1",)), so(), "dependency.changed info"),
    "a dependency, in other case": (pe(needed=("D.dll",)), pe(needed=("d.DLL",)), ""),
    "dependencies that were not read": (so(gaps=cut("imports")), so(needed=("libd.so",)), "gap"),
    "another platform's dependencies": (so(needed=("libc.so.6",)), pe(needed=("kernel32.dll",)), "dependency.changed info"),
    "the glibc floor rose": (needs("GLIBC_2.9"), needs("GLIBC_2.9", "GLIBC_2.34"), "dependency.changed warning"),
    "the glibc floor fell": (needs("GLIBC_2.34"), needs("GLIBC_2.9"), "dependency.changed info"),
    "a need under the floor": (needs("GLIBC_2.34"), needs("GLIBC_2.9", "GLIBC_2.34"), ""),
    "$ORIGIN went": (so(runpath="$ORIGIN"), so(), "dependency.changed warning"),
    "a build folder went": (so(runpath="/build"), so(), ""),
}

LOADING = {
    "a consumer's import went": (so("f"), so(), "consumer.broken breaking, export.removed breaking", {"consumer": program("f")}),
    "a weak import went": (so("f"), so(), "export.removed breaking", {"consumer": program(Import("f", weak=True))}),
    "a delay import went": (pe("f"), pe(), "consumer.broken breaking, export.removed breaking", {"consumer": pe(path="u.dll", imports=(Import("f", "k.dll", delay=True),))}),
    "checked alone": (None, [so(), program("f", runpath="$ORIGIN")], "consumer.broken breaking"),
    "it was broken before": ([so(), program("f", runpath="$ORIGIN")], [so("g"), program("f", runpath="$ORIGIN")], "export.added info"),
    "a consumer that the old build failed too": (so(), so("g"), "consumer.broken breaking, export.added info", {"consumer": program("f")}),
    "the old build's modules raise no severity": ([so(INLINE), uses(INLINE.name)], [so(), uses()], "export.removed-weak warning"),
    "moved into a dependency": ([so("f"), so(path="libd.so")], [so(needed=("libd.so",), runpath="$ORIGIN"), so("f", path="libd.so")], "export.changed info, export.added info, dependency.changed info"),
    "moved there without its version": ([so(function("f", "V1")), so(path="libd.so")], [so(needed=("libd.so",)), so(function("f", "V1"), path="libd.so")], "export.removed breaking, export.added info, dependency.changed info"),
    "moved to a library that it does not load": ([so("f"), so(path="libd.so")], [so(), so("f", path="libd.so")], "export.removed breaking, export.added info"),
    "lost its version, which lives on": (so(function("f", "V1"), function("g", "V1")), so("f", function("g", "V1")), "export.version-moved info"),
    "a vtable was hidden": (so(function("_ZTVN1n1BE", binding="weak"), "_ZN1n1BD0Ev"), so("_ZN1n1BD0Ev"), "export.removed breaking"),
    "an inline class's vtable went": (so(function("_ZTVN1n1BE", binding="weak")), so(), "export.removed-weak warning"),
    "libstdc++ supplies an inline copy that went": ([so(function(DISPOSE, binding="weak")), uses(DISPOSE)], [so(), uses(DISPOSE)], "export.removed-weak warning"),
    "glibc supplies what was never linked to it": (None, [so(imports=(Import("sin"),)), program(runpath="$ORIGIN")], ""),
    "an unknown library can supply anything": (None, [so(), program("f", needed=("libk.so", "libx.so"), runpath="$ORIGIN")], ""),
    "it may have taken the symbol over": ([so("f"), uses("f")], [so(needed=("libk_cpu.so",)), uses("f")], "export.removed breaking, dependency.changed warning, consumer.broken warning"),
    "an unrelated one has not": ([so("f"), uses("f")], [so(needed=("libx.so",)), uses("f")], "export.removed breaking, dependency.changed warning, consumer.broken breaking"),
    "a plug-in may import from its host": (None, [so(), uses("host_f", needed=LIBC)], ""),
    "but not what is named like its library": (None, [so(), uses("k_f", needed=LIBC)], "consumer.broken breaking"),
    "which is only a guess in a diff": ([so(), uses(needed=LIBC)], [so(), uses("k_f", needed=LIBC)], "consumer.broken warning"),
    "a new import from a host": ([so(), uses("host_f", needed=LIBC)], [so(), uses("host_f", "host_g", needed=LIBC)], ""),
    "programs do not supply each other": (None, [so(), program("f", runpath="$ORIGIN"), so("f", path="other", type="executable")], "consumer.broken breaking"),
    "a program supplies its libraries": (None, [so(imports=(Import("f"),)), replace(program(runpath="$ORIGIN"), exports=(function("f"),))], ""),
    "a library that was not read may have it": (None, [so(gaps=cut("exports")), program("f", runpath="$ORIGIN")], "gap"),
    "a program's path misses it": (None, [so(path="lib64/libk.so"), program(runpath="$ORIGIN/lib")], "consumer.broken breaking"),
    "a path from the build machine": (None, [so(), program(runpath="/build/lib")], "consumer.broken warning"),
    "no paths at all": (None, [so(path="lib/libk.so"), program(path="bin/app")], ""),
    "the system's folder of a Debian package": (None, package("deb", so(path="usr/lib/libk.so"), program(path="usr/bin/app", runpath="$ORIGIN/../lib/app")), ""),
    "an earlier import may have loaded it": (None, wheel(MANYLINUX, so(path="k/lib/libk.so"), extension(needed=LIBC)), "consumer.broken warning"),
    "a wheel's data is installed in the prefix": (None, wheel(MANYLINUX, so(path="k-1.data/data/lib/libk.so"), extension(needed=LIBC, runpath="$ORIGIN/../../..")), ""),
    "a driver that was never reached": ([so(path="d/libk.so"), uses()], [so("g", path="d/libk.so"), uses()], "export.added info"),
    "a library that only its program helps": ([so(imports=(Import("f"),), needed=("libd.so",)), so("f", path="libd.so"), program(needed=("libk.so", "libd.so"))], [so(imports=(Import("f"),)), so("f", path="libd.so"), program(needed=("libk.so", "libd.so"))], "load.condition warning, dependency.changed info"),
    "a DLL left the program's folder": ([pe("f"), dll_user("f", type="executable")], [pe("f", path="lib/k.dll"), dll_user("f", type="executable")], "consumer.broken breaking, file.changed info"),
    "it left another DLL's folder": ([pe("f"), dll_user("f")], [pe("f", path="lib/k.dll"), dll_user("f")], "consumer.broken warning, file.changed info"),
    "an API set is Windows' own": (None, [pe(path="api-ms-win-crt-l1.dll"), dll_user("f", library="api-ms-win-crt-l1.dll")], ""),
    "the name inside a DLL": ([pe()], [pe(dll_name="inner.dll")], "file.identity info"),
    "an executable stack": (so(), so(executable_stack=True), "load.condition warning"),
    "it had one before": (so(executable_stack=True), so("f", executable_stack=True), "export.added info"),
    "a program may have one": (None, program(executable_stack=True), ""),
    "4 KiB pages": (None, so(machine="arm64", page_size=4096), "load.condition warning"),
    "64 KiB pages": (None, so(machine="arm64", page_size=65536), ""),
    "much static TLS": (None, so(static_tls=1024), "load.condition warning"),
    "a little, as libgomp has": (None, so(static_tls=136), ""),
    "no dlopen": (None, so(no_dlopen=True), "load.condition warning"),
    "a shared library with no device link": (None, so(imports=(Import("__cudaRegisterLinkedBinary_1_k_cu"),)), "consumer.broken breaking"),
}

PACKAGES = {
    "a wheel that keeps its word": (None, wheel(MANYLINUX, extension(glibc("2.28"))), ""),
    "glibc above the tag": (None, wheel(MANYLINUX, extension(glibc("2.34"))), "package.promise breaking"),
    "in a library that is loaded on request": (None, wheel(MANYLINUX, extension(), needs("GLIBC_2.34")), "package.promise warning"),
    "it was above before": (wheel(MANYLINUX, extension(glibc("2.34"))), wheel(MANYLINUX, extension(glibc("2.34"), size=1)), ""),
    "it rose further": (wheel(MANYLINUX, extension(glibc("2.34"))), wheel(MANYLINUX, extension(glibc("2.38"))), "package.promise breaking, dependency.changed warning"),
    "a rise within the tag": (wheel(MANYLINUX, extension(glibc("2.17"))), wheel(MANYLINUX, extension(glibc("2.28"))), "dependency.changed info"),
    "libstdc++ above the tag": (None, wheel(MANYLINUX, extension(Import("f", "libstdc++.so.6", "GLIBCXX_3.4.30"))), "package.promise warning"),
    "glibc above what conda is told": (None, package("conda", needs("GLIBC_2.28"), glibc="2.17"), "package.promise breaking"),
    "glibc in a musllinux wheel": (None, wheel("cp39-abi3-musllinux_1_2_x86_64", extension()), "package.promise breaking"),
    "musl in a manylinux wheel": (None, wheel(MANYLINUX, extension(needed=("libc.musl-x86_64.so.1",))), "package.promise breaking"),
    "another machine": (None, wheel(MANYLINUX, extension(machine="arm64")), "package.promise breaking"),
    "an abi3 wheel for one Python": (None, wheel(MANYLINUX, extension(path="k/_m.cpython-39-x86_64-linux-gnu.so")), "package.promise breaking"),
    "another Python": (None, wheel("cp312-cp312-linux_x86_64", extension(path="k/_m.cpython-311-x86_64-linux-gnu.so")), "package.promise breaking"),
    "beyond the stable ABI": (None, wheel(MANYLINUX, extension("_PyLong_Sign")), "package.promise warning"),
    "stable only since a later release": (None, wheel(MANYLINUX, extension("PyType_GetName")), "package.promise warning"),
    "an init function of another name": (None, [extension(path="k/_n.abi3.so")], "package.promise breaking"),
    "a library for ctypes needs none": (None, [so(path="k/_n.abi3.so")], ""),
    "a library is left out": (None, wheel(MANYLINUX, extension(needed=("libwork.so",))), "package.promise warning"),
    "a dependency has it": (None, wheel(MANYLINUX, extension(needed=("libcublas.so.12",)), requires=("nvidia-cublas-cu12",)), ""),
    "the GPU driver has it": (None, wheel(MANYLINUX, extension(needed=("libcuda.so.1",))), ""),
    "a plain linux tag promises nothing": (None, wheel("cp39-abi3-linux_x86_64", extension(needed=("libwork.so",))), ""),
    "a bundled copy is not there": (None, wheel(MANYLINUX, extension(needed=("libwork-0a1b2c3d.so",))), "package.promise breaking"),
    "a dependency that conda declares": (package("conda", so()), package("conda", so(needed=("libcurl.so.4",)), requires=("libcurl",)), "dependency.changed info"),
    "one that it does not": (package("conda", so()), package("conda", so(needed=("libcurl.so.4",)), requires=("zlib",)), "dependency.changed warning"),
    "one that another module needed": ([so(), so(path="libb.so", needed=("libd.so",))], [so(needed=("libd.so",)), so(path="libb.so", needed=("libd.so",))], "dependency.changed info"),
    "a part of glibc": (so(), so(needed=("libm.so.6",)), "dependency.changed info"),
    "a need under another file's floor": ([needs("GLIBC_2.17"), extension(glibc("2.34"))], [needs("GLIBC_2.28"), extension(glibc("2.34"))], ""),
    "a newer Windows": (pe(lowest_system="6.0"), pe(lowest_system="10.0"), "dependency.changed warning"),
    "a required glibc": (None, needs("GLIBC_2.34"), "policy.required breaking", {"policy": 'require = [{ glibc = "2.28" }]'}),
    "it is enough": (None, needs("GLIBC_2.28"), "", {"policy": 'require = [{ glibc = "2.28" }]'}),
}

VENDORED = "k.libs/libz-0a1b2c3d.so.1"
ROLES = {
    "an extension's other exports": ([so("PyInit_m", "f", path="m.so")], [so("PyInit_m", path="m.so")], "export.removed info"),
    "its init function": ([so("PyInit_m", "f", path="m.so")], [so("f", path="m.so")], "export.removed breaking"),
    "what another file imports of it": ([so("PyInit_m", "f"), uses("f")], [so("PyInit_m"), uses("f")], "export.removed breaking, consumer.broken breaking"),
    "a plug-in's C name": ([so("f", path="p.so", soname=None)], [so(path="p.so", soname=None)], "export.removed breaking"),
    "its C++ name": ([so("_Z1fv", path="p.so", soname=None)], [so(path="p.so", soname=None)], "export.removed info"),
    "a linker finds a library with no SONAME": ([so("_Z1fv", soname=None)], [so(soname=None)], "export.removed breaking"),
    "a module that is linked against": ([so("_Z1fv", path="p.so", soname=None), uses(needed=("p.so",))], [so(path="p.so", soname=None), uses(needed=("p.so",))], "export.removed breaking"),
    "a lone file may be anything": (so("_Z1fv", path="p.so", soname=None), so(path="p.so", soname=None), "export.removed breaking"),
    "a program's exports": ([so("f", type="executable")], [so(type="executable")], "export.removed info"),
    "a vendored library's export": ([so("f", INLINE, path=VENDORED)], [so(path=VENDORED)], "export.removed info, export.removed-weak info"),
    "its variable": ([so(variable("v", 8), path=VENDORED)], [so(variable("v", 4), path=VENDORED)], "export.changed info"),
    "its versions and SONAME": ([so(function("f", "V1"), path=VENDORED)], [so(function("f", "V2"), path="k.libs/libz-ffffffff.so.2")], "export.version-moved info, file.identity info"),
    "auditwheel's hash": ([so(path=VENDORED)], [so(path="k.libs/libz-ffffffff.so.1")], ""),
    "a hash after a dot": ([so(path="libz.8053c0ed.so.1")], [so(path="libz.41118559.so.1")], ""),
    "delvewheel's hash": ([pe(path=f"z-{'a' * 32}.dll")], [pe(path=f"z-{'b' * 32}.dll")], ""),
    "a date is no hash": ([so("f", path="libz-20250101.so")], [so(path="libz-20250101.so")], "export.removed breaking"),
    "a vendored library went": ([so(), so(path=VENDORED)], [so()], "file.removed info"),
    "with device code": ([so(), gpu("sm_90", path=VENDORED)], [so()], "file.removed warning"),
    "its device code counts": ([gpu("sm_75", "sm_90", path=VENDORED)], [gpu("sm_90", path=VENDORED)], "target.removed breaking"),
    "a leak in it": ([so(path=VENDORED)], [so(LLVM, path=VENDORED)], "export.leaked info"),
    "a leak was stopped": (so("f", LLVM), so("f"), "export.removed warning"),
    "an anonymous namespace": (so("_ZN12_GLOBAL__N_11fEv"), so(), "export.removed info"),
    "nvcc's hashes": (so("_ZN43_GLOBAL__N__aaaaaaaa_6_nms_cu_4d27c49f_17691fEv"), so("_ZN43_GLOBAL__N__bbbbbbbb_6_nms_cu_4d27c49f_18001fEv"), ""),
    "a kernel's launch stub": (so("_Z1kv", images=(image("sm_90", "_Z1kv"),)), sm90("_Z1kv"), "export.removed info"),
    "a template's instance in a DLL": (pe("F", INLINE.name), pe("F"), "export.removed warning"),
    "a function that only takes one": (pe("F", "_Z1g1AIiE"), pe("F"), "export.removed breaking"),
    "a name that follows the release": (wheel(MANYLINUX, so(soname="libk.so.1.2.3")), wheel(MANYLINUX, so(soname="libk.so.1.2.4")), "file.identity warning"),
    "a wheel that asks for more": (wheel(MANYLINUX, so()), wheel(MANYLINUX.replace("28", "34"), so()), "dependency.changed warning"),
    "a private file": (so("f"), so(), "export.removed info", {"policy": 'private = ["libk*"]'}),
    "a private name": (so("_ZN6detail1fEv"), so(), "export.removed info", {"policy": 'private = ["detail::*"]'}),
    "a public file": ([so("f", path=VENDORED)], [so(path=VENDORED)], "export.removed breaking", {"policy": 'public = ["libz*"]'}),
    "a public name": ([so("PyInit_m", "f")], [so("PyInit_m")], "export.removed breaking", {"policy": 'public = ["f"]'}),
    "a consumer outweighs the policy": (so("f"), so(), "export.removed breaking, consumer.broken breaking", {"policy": 'private = ["*"]', "consumer": program("f")}),
    "an ELF archive is no DLL": (None, coff(*MANY, member_format="elf"), ""),
    "a kernel's own variable": (sm90(), sm90(undefined=("_ZZ1kvE4smem",)), ""),
    "a package grew": ({"files": [other("a")], "size": 100, "packed": True}, {"files": [other("a")], "size": 110, "packed": True}, "package.size info"),
}

TARGETS = {
    "dropped": (gpu("sm_75", "sm_90"), gpu("sm_90"), "target.removed breaking"),
    "added": (gpu("sm_90"), gpu("sm_75", "sm_90"), "target.added info"),
    "an older cubin serves": (gpu("sm_80", "sm_86"), gpu("sm_80"), "target.removed warning"),
    "a newer cubin does not": (gpu("sm_80", "sm_86"), gpu("sm_86"), "target.removed breaking"),
    "another generation does not": (gpu("sm_75", "sm_80"), gpu("sm_75"), "target.removed breaking"),
    "nor does one for Tegra": (gpu("sm_80", "sm_87", machine="aarch64"), gpu("sm_80", machine="aarch64"), "target.removed breaking"),
    "PTX serves": (gpu("sm_90", "compute_80"), gpu("compute_80"), "target.removed warning"),
    "PTX for one GPU does not": (gpu("sm_100", "compute_90a"), gpu("compute_90a"), "target.removed breaking"),
    "PTX that lacks a kernel does not": (gpu(image("sm_90", "k", "j"), "compute_80", image("sm_70", "k", "j")), gpu("compute_80", image("sm_70", "k", "j")), "target.removed breaking"),
    "input to link-time optimisation": (gpu("lto_90", "sm_75"), gpu("sm_75"), "target.removed warning"),
    "the last PTX": (gpu("sm_90", "compute_90"), gpu("sm_90"), "target.removed breaking, target.fallback-lost warning"),
    "SPIR-V is no fallback for PTX": (gpu("sm_90", "compute_90", "spir64"), gpu("sm_90", "spir64"), "target.removed breaking, target.fallback-lost warning"),
    "AMD, dropped": (gpu("gfx906", "gfx90a"), gpu("gfx90a"), "target.removed breaking"),
    "AMD, generic code serves": (gpu("gfx1100", "gfx11-generic"), gpu("gfx11-generic"), "target.removed warning, driver.raised warning"),
    "AMD, one setting is not both": (gpu("gfx90a"), gpu("gfx90a:xnack+"), "target.removed breaking, target.added info"),
    "Intel, a device went": (gpu(intel("pvc", "dg2")), gpu(intel("pvc")), "target.removed breaking"),
    "Intel, SPIR-V serves": (gpu(intel("pvc", "dg2"), "spir64"), gpu(intel("pvc"), "spir64"), "target.removed warning"),
    "Intel, IR in the archive serves": (gpu(intel("pvc", "dg2", facts={"generic IR": True})), gpu(intel("pvc", facts={"generic IR": True})), "target.removed warning"),
    "Intel, a device came": (gpu(intel("pvc")), gpu(intel("pvc", "dg2")), "target.added info"),
    "all device code went": (gpu("sm_90"), so(), "target.removed breaking"),
    "no sycl-target": (None, gpu(image("", facts={"sycl-target": ""})), "target.empty warning"),
    "no sycl-target, as before": (gpu(image("", facts={"sycl-target": ""})), gpu(image("", facts={"sycl-target": ""}), size=1), ""),
    "no x86 machine has a Tegra": (gpu("sm_80", "sm_87"), gpu("sm_80"), "target.removed info"),
    "nor a GB10": (gpu("sm_120"), gpu("sm_120a"), "target.removed info, target.added info"),
    "an ARM machine may": (gpu("sm_120", machine="aarch64"), gpu("sm_120a", machine="aarch64"), "target.removed breaking, target.added info"),
    "newer PTX strands nobody": (gpu("sm_80", "sm_90", "compute_80"), gpu("sm_80", "sm_90", "compute_90"), "target.removed info, target.added info"),
    "older PTX is older code": (gpu("sm_90", "compute_80", "compute_90"), gpu("sm_90", "compute_80"), "target.removed warning"),
    "the loss of a's instructions": (gpu("sm_90", "sm_90a"), gpu("sm_90"), "target.removed warning"),
    "a GPU's own kernels went with it": (gpu("sm_80", image("sm_86", "j")), gpu("sm_80"), "target.removed warning, kernel.removed warning"),
    "a GPU lost all, under other names": (gpu("sm_90", image("sm_75", "j")), gpu("sm_90"), "target.removed breaking, kernel.removed warning"),
    "AMD, both settings become one": (gpu("gfx90a:xnack+", "gfx90a:xnack-"), gpu("gfx90a"), "target.removed info, target.added info"),
    "AMD, the other setting": (gpu("gfx90a"), gpu("gfx90a:xnack-"), "target.removed breaking, target.added info"),
    "AMD, SPIR-V serves": (gpu("gfx1100", "amdgcnspirv"), gpu("amdgcnspirv"), "target.removed warning, driver.raised warning"),
    "a target that the tables lack": (gpu("gfx1399", "gfx90a"), gpu("gfx90a"), "target.removed warning"),
    "nor NVIDIA's": (gpu("sm_130", "sm_90"), gpu("sm_90"), "target.removed warning"),
    "nor Intel's": (gpu(intel("pvc", "64.99.1.0")), gpu(intel("pvc")), "target.removed warning"),
    "with no code at all it is certain": (gpu("gfx1399"), so(), "target.removed breaking"),
    "Intel, another spelling": (gpu(intel("64.12.55.8")), gpu(intel("64.dg2")), "target.removed info, target.added info"),
    "Intel, a compatible GPU's code": (gpu(intel("acm-g10", "acm-g11")), gpu(intel("acm-g10")), "target.removed warning"),
    "but only one way": (gpu(intel("acm-g10", "acm-g11")), gpu(intel("acm-g11")), "target.removed breaking"),
    "SYCL is not known to try SPIR-V": (gpu(intel("pvc", "dg2", model="sycl"), "spir64"), gpu(intel("pvc", model="sycl"), "spir64"), "target.removed breaking"),
    "yet its loss is one": (gpu(intel("pvc", model="sycl"), "spir64"), gpu(intel("pvc", model="sycl")), "target.removed breaking, target.fallback-lost warning"),
    "code for a CPU went": (gpu("spir64_x86_64", "sm_90"), gpu("sm_90"), "target.removed breaking"),
    "SPIR-V serves a CPU": (gpu("spir64_x86_64", "spir64"), gpu("spir64"), "target.removed warning"),
    "newer PTX for a GPU without a cubin": (gpu(ptx("8.0")), gpu(ptx("8.8")), "driver.raised warning, image.property info"),
    "older PTX": (gpu(ptx("8.8")), gpu(ptx("8.0")), "image.property info"),
    "zstd": (sm90(), sm90(compression="zstd"), "driver.raised warning, image.repackaged info"),
    "zstd that the host unpacks": (sm90(container="data"), sm90(container="data", compression="zstd"), "image.repackaged info"),
    "a minor toolkit": (sm90(producer="ptxas 12.1"), sm90(producer="ptxas 12.9"), "image.producer info"),
    "a newer code object": (gpu(image("gfx90a", facts={"code object version": 5})), gpu(image("gfx90a", facts={"code object version": 6})), "driver.raised warning, image.property info"),
    "linked by the host linker": (None, so(sections=(TGTSYM,)), "target.empty warning"),
    "linked by it as before": (so(sections=(TGTSYM,)), so(sections=(TGTSYM,), size=1), ""),
    "an object may have only symbols": (None, so(sections=(TGTSYM,), type="object"), ""),
    "a GPU's index went": ([BLAS, other(INDEX)], [BLAS], "file.removed warning"),
    "it moved": ([BLAS, other(INDEX)], [BLAS, other(INDEX.replace("library", "x"))], "file.changed warning"),
    "it moved with its library": ([BLAS, other(INDEX)], [replace(BLAS, path="new/libblas.so"), other(f"new/{INDEX}")], "file.changed info"),
    "a Metal library went": ([so(), other("k.metallib")], [so()], "file.removed warning"),
    "a kernel's source went": ([so(), other("k.cl")], [so()], "file.removed info"),
    "embedded GLSL changed": (so(unread_code={"GLSL": "1"}), so(unread_code={"GLSL": "2"}), "file.changed info"),
    "a gap may hide the PTX": (gpu("sm_90", "compute_90"), gpu("sm_90", gaps=cut("images")), "gap"),
    "with all code gone, the fallback is no news": (gpu("compute_90"), so(), "target.removed breaking"),
    "an image of no target went": (gpu("sm_90", "unknown"), gpu("sm_90"), ""),
    "one came": (gpu("sm_90"), gpu("sm_90", "unknown"), ""),
    "LTO-IR was all that it had": (gpu("lto_90"), so(), "target.removed breaking"),
    "a gap in the new images": (gpu("sm_75", "sm_90"), gpu("sm_90", gaps=cut("images")), "gap"),
    "a gap in the old images": (gpu("sm_90", gaps=cut("images")), gpu("sm_75", "sm_90"), "gap"),
}

CODE = {
    "other instructions": (coded(), coded("1"), "kernel.code info, image.code info"),
    "only the data": (coded(data="0"), coded(data="1"), "kernel.code info, image.code info"),
    "data that it may read": (coded(nearby="0"), coded(nearby="1"), "kernel.code info, image.code info"),
    "the table that it reads moved to the front": (coded(), coded(nearby="1"), "image.code info"),
    "no code may change": (coded(), coded("1"), "kernel.code breaking, image.code info", {"policy": 'severity = {"kernel.code" = "breaking"}'}),
    "code that cannot be decoded is never the same": (gpu("sm_90"), gpu(image("sm_90", sha256="1")), "kernel.code info, image.code info"),
    "now empty": (coded(uses=("tensor",)), coded("1", "empty"), "kernel.stub warning, kernel.code info, image.code info"),
    "empty, and now a trap": (coded("0", "empty"), coded("1", "trap"), "kernel.stub warning, kernel.code info, image.code info"),
    "a trap, and now empty": (coded("0", "trap"), coded("1", "empty"), "kernel.stub info, kernel.code info, image.code info"),
    "a stub gained a body": (coded("0", "trap"), coded("1", uses=("fp64",)), "kernel.stub info, kernel.code info, image.code info"),
    "a stub as before": (coded("0", "trap"), coded("1", "trap"), "kernel.code info, image.code info"),
    "classes that cannot be told": (coded(uses=("tensor",)), coded("1", uses=None), "kernel.code info, image.code info"),
    "an unknown opcode may be the new tensor one": (coded(uses=("tensor",)), coded("1", unknown=("7f7",)), "kernel.code info, image.code info"),
}
for name, gained, lost in (
    ("tensor", "info", "warning"), ("wide", "info", "warning"), ("fp64", "warning", "info"),
    ("local", "warning", "info"), ("barrier", "warning", "warning"), ("atomic", "warning", "warning"),
):
    CODE[f"{name} came"] = (coded(), coded("1", uses=(name,)), f"kernel.instructions {gained}, kernel.code info, image.code info")
    CODE[f"{name} went"] = (coded(uses=(name,)), coded("1"), f"kernel.instructions {lost}, kernel.code info, image.code info")

KERNELS = {
    "removed": (sm90("k", "j"), sm90("k"), "kernel.removed warning"),
    "added": (sm90("k"), sm90("k", "j"), "kernel.added info"),
    "lost for one target": (gpu(image("sm_75", "k", "j"), image("sm_90", "k", "j")), gpu("sm_75", image("sm_90", "k", "j")), "kernel.target-lost breaking"),
    "left to the JIT": (gpu(image("sm_90", "k", "j"), image("compute_90", "k", "j")), gpu("sm_90", image("compute_90", "k", "j")), "kernel.target-lost warning"),
    "in one fatbin there is no second try": (gpu(image("sm_90", "k", "j", unit=0), image("compute_90", "k", "j", unit=0)), gpu(image("sm_90", unit=0), image("compute_90", "k", "j", unit=0)), "kernel.target-lost breaking"),
    "lost for a target that no GPU takes": (gpu(image("sm_80", "k", "j"), image("sm_87", "k", "j")), gpu(image("sm_80", "k", "j"), "sm_87"), "kernel.target-lost info"),
    "one of two copies": (gpu(*fatbin(0, "sm_80", "sm_90"), *fatbin(1, "sm_80", "sm_90")), gpu(*fatbin(0, "sm_80", "sm_90"), *fatbin(1, "sm_80")), "kernel.target-lost warning, image.regrouped info"),
    "a new copy for another GPU": (gpu(*fatbin(0, "sm_80", "sm_90")), gpu(*fatbin(0, "sm_80", "sm_90"), *fatbin(1, "sm_90")), "image.regrouped info"),
    "added, but not for every GPU": (gpu("sm_75", "sm_90"), gpu("sm_75", image("sm_90", "k", "j")), "kernel.added warning"),
    "added, with PTX for the rest": (gpu("compute_75", "sm_90"), gpu(image("compute_75", "k", "j"), "sm_90"), "kernel.added info"),
    "the last kernel went": (sm90("k"), sm90(""), "kernel.removed warning, image.regrouped info"),
    "the first kernel came": (sm90(""), sm90("k"), "kernel.added info, image.regrouped info"),
    "with no target in common": (gpu(image("sm_80", "k", "j")), gpu(image("compute_75", "k", "i")), "target.removed warning, target.added info, kernel.removed warning, kernel.added info"),
    "gained for one target": (gpu("sm_75", image("sm_90", "k", "j")), gpu(image("sm_75", "k", "j"), image("sm_90", "k", "j")), "kernel.added info"),
    "renamed by one substitution": (sm90(*ns("a")), sm90(*ns("b")), "kernel.renamed info"),
    "two are too few for that": (sm90("k", *ns("a")[:2]), sm90("k", *ns("b")[:2]), "kernel.removed warning, kernel.added info"),
    "renamed, with equal code": (k(name="a", code="1"), k(name="b", code="1"), "kernel.renamed info"),
    "equal code, but twice": (sm90("k", kernel("a", code="1")), sm90("k", kernel("b", code="1"), kernel("c", code="1")), "kernel.removed warning, kernel.added info"),
    "needs fp64": (sm90(), sm90(requires=("fp64",)), "kernel.requirement-added warning"),
    "no longer needs it": (sm90(requires=("fp64",)), sm90(), "kernel.requirement-removed info"),
    "another work-group size": (k(requires=("work-group size 64x1x1",)), k(requires=("work-group size 32x1x1",)), "kernel.requirement-added warning"),
    "requirements come with the link": (sm90(format="bitcode"), sm90(requires=("fp64",)), "image.repackaged info"),
    "a first spill": (k(spills=0), k(spills=1), "kernel.resources warning"),
    "half as much scratch again": (k(scratch=64), k(scratch=96), "kernel.resources warning"),
    "a little more scratch": (k(scratch=64), k(scratch=95), "kernel.resources info"),
    "16 more registers": (k(registers=16), k(registers=32), "kernel.resources warning"),
    "15 more registers": (k(registers=16), k(registers=31), "kernel.resources info"),
    "fewer registers": (k(registers=128), k(registers=16), "kernel.resources info"),
    "4 KiB more shared memory": (k(shared=0), k(shared=4096), "kernel.resources warning"),
    "less than that": (k(shared=0), k(shared=4095), "kernel.resources info"),
    "a figure that only one side has": (k(registers=16), k(registers=16, spills=9), ""),
    "its floating-point mode": (k(), k(fp_mode=("no-nans-fp-math",)), "image.fp-mode warning"),
    "its other facts": (k(facts={"parameter bytes": 8}), k(facts={"parameter bytes": 16}), "image.property info"),
    "a gap in the new kernels": (sm90("k", "j"), gpu("sm_90", gaps=cut("kernels")), "gap"),
    "a gap in the old kernels": (gpu("sm_90", gaps=cut("kernels")), sm90("k", "j"), "gap"),
}

IMAGES = {
    "options": (sm90(), sm90(compile_options="-O0"), "image.options warning"),
    "options, spaced otherwise": (sm90(link_options="-a -b"), sm90(link_options=" -a  -b"), ""),
    "a bare image has no options": (sm90(compile_options="-O0"), sm90(container="file"), "image.repackaged info"),
    "floating-point mode": (sm90(), sm90(fp_mode=("ContractionOff",)), "image.fp-mode warning"),
    "an undefined function": (sm90(), sm90(undefined=("helper",)), "image.unresolved warning"),
    "one that another image defines": (gpu("sm_90", image("sm_90", "j", defined=("helper",))), gpu(image("sm_90", undefined=("helper",)), image("sm_90", "j", defined=("helper",))), ""),
    "a builtin": (sm90(), sm90(undefined=("__spirv_foo",)), "image.property info"),
    "no longer undefined": (sm90(undefined=("helper",)), sm90(), "image.property info"),
    "a defined symbol": (sm90(), sm90(defined=("helper",)), "image.property info"),
    "a capability": (sm90(), sm90(facts={"capabilities": ["Int8"]}), "image.property info"),
    "a property": (sm90(properties={"SYCL/misc properties": {"optLevel": 2}}), sm90(properties={"SYCL/misc properties": {"optLevel": 0}}), "image.property info"),
    "regrouped": (sm90("k", "j"), gpu("sm_90", image("sm_90", "j")), "image.regrouped info"),
    "producer": (sm90(producer="12.8"), sm90(producer="13.0"), "image.producer info"),
    "code": (sm90(), sm90(sha256="1"), "image.code info, kernel.code info"),
    "compression": (sm90(), sm90(compression="lz4"), "image.repackaged info"),
}

LOGS = {
    "an option": (log(link()), log(link(options={"split": "kernel", "O": "2"})), "postlink.changed warning"),
    "an option of little weight": (log(link()), log(link(options={"split": "auto", "O": "3"})), "postlink.changed info"),
    "levels that are equal": (log(link()), log(link(options={"split": "auto", "O": "s"})), ""),
    "an inferred option": (inferred("kernel"), inferred("not kernel"), "postlink.changed info"),
    "a link went": (log(link(), link("nvptx64")), log(link()), "postlink.run-removed warning"),
    "a link came": (log(link()), log(link(), link("nvptx64")), "postlink.run-added info"),
    "a link that a cut log lacks": (log(link(), link("nvptx64")), log(link(), gaps=cut("options")), "gap"),
    "a link that a wrapper's line may hide": (log(link(), link("nvptx64")), log(link(evidence="derived")), "gap"),
    "a flag is ignored": (log(link()), flagged("-fa"), "postlink.flag-ignored warning"),
    "it was ignored before": (flagged("-fa"), flagged("-fa"), ""),
    "a builtin library went": (log(link(libraries=("libsycl-crt",))), log(link(libraries=())), "link.libraries warning"),
    "a builtin library came": (log(link(libraries=())), log(link(libraries=("libsycl-crt",))), "link.libraries info"),
    "fast math at the link": (log(link(link_options="")), log(link(link_options="-cl-fast-relaxed-math")), "image.fp-mode warning"),
    "an undefined function at the link": (log(link()), log(link(undefined=("helper",))), "image.unresolved warning"),
    "a compiler id went": (compilers("a", "b"), compilers("a"), "compiler.link-broken breaking"),
    "it has an alias": (compilers("a"), compilers(Compiler("b", ("a",))), "compiler.renamed info, compiler.changed info"),
    "a compiler came": (compilers("a"), compilers("a", "b"), "compiler.added info"),
    "a list that is a layer": (compilers("a", "b"), compilers("a", gaps=cut("compilers")), "gap"),
}

LOST = (gpu(image("sm_75", "k", "j"), image("sm_90", "k", "j")), gpu("sm_75", "sm_90"))
POLICY = {
    "a severity is overruled": (so("f"), so(), "export.removed info", {"policy": 'severity = { "export.removed" = "info" }'}),
    "accepted": (so("f"), so(), "export.removed accepted", {"policy": accept("export.removed", subject="f")}),
    "accepted without its version": (so(function("f", "V1"), function("g", "V1")), so(function("g", "V1")), "export.removed accepted", {"policy": accept("export.removed", subject="f")}),
    "another name": (so("f"), so(), "export.removed breaking, policy.stale warning", {"policy": accept("export.removed", subject="g*")}),
    "another file": (so("f"), so(), "export.removed breaking, policy.stale warning", {"policy": accept("export.removed", file="libb*")}),
    "another rule": (so("f"), so(), "export.removed breaking, policy.stale warning", {"policy": accept("export.added")}),
    "every target is in scope": (*LOST, "kernel.removed accepted", {"policy": accept("kernel.removed", scope="sm_*")}),
    "one target is not": (*LOST, "kernel.removed warning, policy.stale warning", {"policy": accept("kernel.removed", scope="sm_75")}),
    "a gap may hide what an entry is for": (so("f"), so(gaps=cut("exports")), "gap", {"policy": accept("export.removed")}),
    "check cannot use an entry for diff": (None, so(), "", {"policy": accept("export.removed")}),
    "a required export": (None, so("f"), "policy.required breaking", {"policy": 'require = [{ exports = ["g"] }]'}),
    "it is there": (None, so("f"), "", {"policy": 'require = [{ exports = ["f"] }]'}),
    "only in the archive beside it": (None, [so(), coff("f")], "policy.required breaking", {"policy": 'require = [{ exports = ["f"] }]'}),
    "a required export may be in a gap": (None, so(gaps=cut("exports")), "gap", {"policy": 'require = [{ exports = ["f"] }]'}),
    "so may a target": (None, so(gaps=cut("images")), "gap", {"policy": 'require = [{ targets = ["sm_80"] }]'}),
    "and a file": (None, [so(), File(path="x", format="unknown", gaps=cut("file"))], "gap", {"policy": 'require = [{ file = "libn.so" }]'}),
    "a file by its SONAME": (None, so("f", path="new.so", soname="libk.so"), "", {"policy": 'require = [{ file = "libk.so", exports = ["f"] }]'}),
    "a file by its DLL name": (None, pe("f", path="new.dll", dll_name="k.dll"), "", {"policy": 'require = [{ file = "k.dll", exports = ["f"] }]'}),
    "a text is no such file": (None, [so(), other("libn.txt")], "policy.required breaking", {"policy": 'require = [{ file = "libn*" }]'}),
    "another version is required": (None, so(function("f", "V1")), "policy.required breaking", {"policy": 'require = [{ exports = ["f@V2"] }]'}),
    "an old version is not found by dlsym": (None, so(function("f", "V1", default=False)), "policy.required breaking", {"policy": 'require = [{ exports = ["f*"] }]'}),
    "a required GPU": (None, gpu("sm_90"), "policy.required breaking", {"policy": 'require = [{ gpus = ["T4", "H100"] }]'}),
    "one that is served": (None, gpu("compute_75"), "", {"policy": 'require = [{ gpus = ["T4", "H100"] }]'}),
    "one that runs only some kernels": (None, gpu("sm_75", image("sm_90", "k", "j")), "policy.required warning", {"policy": 'require = [{ gpus = ["T4"] }]'}),
    "a required driver": (None, gpu(ptx("8.8")), "policy.required breaking", {"policy": 'require = [{ gpus = ["H100"], driver = "570" }]'}),
    "a library for each vendor": (None, [gpu("sm_90"), gpu("gfx942", path="libh.so")], "", {"policy": 'require = [{ gpus = ["H100", "MI300X"], driver = "570" }]'}),
    "no library for that vendor": (None, [gpu("sm_90")], "policy.required breaking", {"policy": 'require = [{ gpus = ["MI300X"] }]'}),
    "no device code at all": (None, so(), "policy.required breaking", {"policy": 'require = [{ gpus = ["T4"] }]'}),
    "a GPU that the tables lack": (None, gpu("gfx90a"), "policy.required warning", {"policy": 'require = [{ gpus = ["gfx1399"] }]'}),
    "a GPU required of another file": (None, [gpu("sm_90"), gpu("sm_75", path="libj.so")], "", {"policy": 'require = [{ file = "libj.so", gpus = ["T4"] }]'}),
    "a required target": (None, gpu("sm_90"), "policy.required breaking", {"policy": 'require = [{ targets = ["sm_80"] }]'}),
    "a required file": (None, [so()], "policy.required breaking", {"policy": 'require = [{ file = "libb*" }]'}),
}
# fmt: on

TABLES = {
    "exports": EXPORTS,
    "files": FILES,
    "loading": LOADING,
    "packages": PACKAGES,
    "roles": ROLES,
    "targets": TARGETS,
    "kernels": KERNELS,
    "code": CODE,
    "images": IMAGES,
    "logs": LOGS,
    "policy": POLICY,
}
CASES = {f"{topic}: {name}": row for topic, rows in TABLES.items() for name, row in rows.items()}


@pytest.mark.parametrize("name", CASES)
def test_verdict(run, write, name):
    old, new, findings, *extras = CASES[name]
    given = extras[0] if extras else {}
    command = ["check"] if old is None else ["diff", write("old.json", saved(old))]
    command += [write("new.json", saved(new)), "--json"]
    if "consumer" in given:
        command += ["--consumer", write("consumer.json", saved(given["consumer"]))]
    if "policy" in given:
        write("offscope.toml", given["policy"])
    result = run(*command)
    found = {
        f"{finding['rule']} {'accepted' if 'accepted' in finding else finding['severity']}"
        for finding in result.findings()
    }
    if result.json["gaps"]:
        found.add("gap")
    assert found == set(filter(None, findings.split(", ")))
    assert result.status == (2 if "gap" in found else int("breaking" in findings))


def test_every_rule_has_a_row_for_its_default_severity():
    covered = {finding for row in CASES.values() for finding in row[2].split(", ")}
    assert {f"{rule.id} {rule.severity}" for rule in RULES.values()} - covered == set()


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        (so("f"), so(), "breaking warning info"),
        (so(), so(needed=("libd.so",)), "warning info"),
        (so(), so("f"), "info"),
        (inferred("kernel"), inferred("not kernel"), ""),
    ],
)
def test_the_gate(diff, write, old, new, failing):
    paths = write("old.json", saved(old)), write("new.json", saved(new))
    gates = ("breaking", "warning", "info", "never")
    assert [gate for gate in gates if diff(*paths, "--fail-on", gate).status] == failing.split()
