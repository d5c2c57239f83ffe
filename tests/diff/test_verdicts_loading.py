"""Which module would not load, for want of what, as `severity module subject`."""

from msgspec.structs import replace

from offscope.model import Export, File, Import
from tests.support.records import function, package, pe, program, so, wheel
from tests.support.verdicts import CUT_LISTING, cut, older, report, rows, unreadable, verify

TAG = "cp39-abi3-manylinux_2_28_x86_64"
K, D, KD, KC = ("libk.so",), ("libd.so",), ("libk.so", "libd.so"), ("libk.so", "libc.so.6")
KX = ("libk.so", "libx.so")  # Nothing is known of libx.
F_V1 = Import("f", "libk.so", "V1")


def asked(names):
    return tuple(Import(name) if isinstance(name, str) else name for name in names)


def app(*imports, exports=(), **fields):
    found = program(*imports, **{"runpath": "$ORIGIN"} | fields)
    return replace(found, exports=tuple(map(function, exports)))


def host(*imports, **fields):
    return app("dlopen", *imports, **fields)


def plug(*imports, exports=(), **fields):
    known = {"path": "plug.so", "soname": None, "needed": KC, "runpath": "$ORIGIN"}
    return so(*exports, imports=asked(imports), **known | fields)


def libk(*imports, **fields):
    return so(imports=asked(imports), **fields)


def libd(*exports, **fields):
    return so(*exports, **{"path": "libd.so"} | fields)


def rpath(path):
    return {"runpath": path, "runpath_inherited": True}


def dll(*imports, library="k.dll", **fields):
    items = (
        Import(i, library) if isinstance(i, str) else Import(None, library, ordinal=i)
        for i in imports
    )
    return pe(imports=tuple(items), **{"path": "u.dll"} | fields)


def exe(*imports, **fields):
    return dll(*imports, **{"path": "u.exe", "type": "executable"} | fields)


def forwarding(to):
    return pe(Export("f", ordinal=1, forwarder=to))


def delaying(*at_once, **fields):
    """It has an import of k.dll that is delay-loaded, and one of each of these that is not."""
    imports = Import("f", "k.dll", delay=True), *(Import("g", name) for name in at_once)
    return pe(path="u.dll", imports=imports, **fields)


def dylib(*exports, path="libk.dylib", **fields):
    known = {"soname": f"@rpath/{path.rpartition('/')[2]}", "machine": "arm64"}
    return replace(so(*exports, path=path, **known | fields), format="mach-o")


def mac_app(*imports, library="@rpath/libk.dylib", **fields):
    items = tuple(Import(item, library) if isinstance(item, str) else item for item in imports)
    known = {"path": "app", "type": "executable", "soname": None, "runpath": "@loader_path"}
    return dylib(imports=items, needed=(library,), **known | fields)


def bundle(*imports, **fields):
    return mac_app(*imports, **{"path": "m.so", "type": "shared library"} | fields)


BOTH, SUB = "arm64, x86_64", "@loader_path/libs.dylib"
ARM_F = dylib(function("f", machines=("arm64",)), machine=BOTH)
NESTED = [libk(path="lib/libk.so", needed=D), libd(path="lib/libd.so")]
MISNAMED = so(path="libk.so.1.0", soname="libk.so.1")
K1, K2 = ("libk.so.1",), ("libk.so.2",)
ARM_Z, Z = so(path="libz.so.1", machine="arm64"), ("libz.so.1",)
ARM64X = pe("f", machine="arm64x", ec_exports=pe("g").exports)
LOST_D = [libk(needed=D, runpath="$ORIGIN"), libd(path="lib/libd.so")]
TWO_DS = [libd(function("f", "V1"), path="a/libd.so", soname=None), libd(function("f", "V2"), path="b/libd.so")]  # fmt: skip
TWO_KS = [pe("f"), exe("LoadLibraryA", library="kernel32.dll", needed=("k.dll", "kernel32.dll")), pe(path="p/k.dll")]  # fmt: skip
SYSTEM = "/usr/lib/libSystem.B.dylib"
FROM_SYSTEM = [dylib(function("f", forwarder=f"{SYSTEM}:f"), needed=(SYSTEM,)), mac_app("f")]
UNSURE, SURE = app(path="a", needed=KX), app(path="b")

# fmt: off
SEARCH = {
    "a folder below the program": (None, [so(path="lib/libk.so"), app(runpath="$ORIGIN/lib")], ""),
    "an RPATH adds to those above it": (None, [libk(path="a/libk.so", needed=D, **rpath("$ORIGIN")), libd(path="b/libd.so"), app(**rpath("$ORIGIN/a:$ORIGIN/b"))], ""),
    "a name with a slash is not searched for": (None, [so(path="lib/libk.so"), app(needed=("$ORIGIN/lib/libk.so",))], ""),
    "a Debian package's /lib": (None, package("deb", so(path="lib/libk.so"), app(path="usr/bin/app")), ""),
    "its private folder": (None, package("deb", so(path="usr/lib/app/libk.so"), app(path="usr/bin/app")), "breaking app libk.so"),
    "conda's lib is not the system's": (None, package("conda", so(path="lib/libk.so"), app(path="bin/app")), "breaking app libk.so"),
    "a staged /usr/lib is": (None, [so(path="usr/lib/libk.so"), app(path="usr/bin/app")], ""),
    "a library without a SONAME is missed too": (None, [so(path="lib/libk.so", soname=None), app()], "breaking app libk.so"),
    "nothing is found by its SONAME": (None, [MISNAMED, app(needed=K1)], "breaking app libk.so.1"),
    "whatever the file is called": (None, [replace(MISNAMED, path="new.so"), app(needed=K1)], "breaking app libk.so.1"),
    "without paths, ldconfig may make the link": (None, [MISNAMED, program(needed=K1)], ""),
    "a wheel needs its paths": (None, wheel(TAG, so(path="k/libk.so"), plug(runpath=None)), "warning plug.so libk.so"),
    "a cycle through a link": (None, [libk("f", path="libk.so.1", links=K, needed=D, runpath="$ORIGIN"), libd(needed=K, runpath="$ORIGIN"), app(needed=K1)], "breaking libk.so.1 f"),
    "a missed library and a missing import": (None, [so(path="lib/libk.so"), app("f")], "breaking app libk.so; breaking app f"),
    "a missed library has what it has": (None, [so(function("f", "V1"), path="lib/libk.so"), app(F_V1)], "breaking app libk.so"),
    "a plug-in's path misses it": (None, [so(path="lib/libk.so"), plug()], "warning plug.so libk.so"),
    "it misses a new dependency": ([so(), plug()], [so(), libd(path="lib/libd.so"), plug(needed=KD)], "breaking plug.so libd.so"),
    "so does a module of a wheel": (wheel(TAG, so(), plug()), wheel(TAG, so(), libd(path="lib/libd.so"), plug(needed=KD)), "warning plug.so libd.so"),
    "which found the earlier version": (wheel(TAG, so(path="libk.so.1"), plug(needed=K1)), wheel(TAG, so(path="lib/libk.so.2"), plug(needed=K2)), "breaking plug.so libk.so.2"),
    "a program's first path misses it": ([so(path="lib/libk.so"), program()], [so(path="lib/libk.so"), app()], "breaking app libk.so"),
    "a new program meets what only a host could mend": (LOST_D, [*LOST_D, app()], "breaking libk.so libd.so"),
    "a file that could not be read may be it": ([so("f"), app("f")], [unreadable("libk.so"), app("f")], "gap new truncated"),
    "so may one that was not listed": ([so("f"), app("f")], [CUT_LISTING, app("f")], "gap new truncated"),
    "an older snapshot's path may be an RPATH": (None, older([*NESTED, app(runpath="$ORIGIN/lib")]), ""),
    "it is one if the other side's is": ([*NESTED, app(**rpath("$ORIGIN/lib"))], older([*NESTED, app(runpath="$ORIGIN/lib")]), ""),
    "and else it is not": (older([*NESTED, app(runpath="$ORIGIN/lib")]), [*NESTED, app(runpath="$ORIGIN/lib")], ""),
}

ABSENT = {
    "the imports that it supplied are named": ([so("f"), libd("g"), app("f", "g", "puts", needed=KD)], [libd("g"), app("f", "g", "puts", needed=KD)], "breaking app f"),
    "another version was never supplied": ([so(path="libk.so.2"), app(needed=K1 + K2)], [app(needed=K1 + K2)], "breaking app libk.so.2"),
    "the system has zlib": ([so(path="libz.so.1"), app(needed=Z)], [app(needed=Z)], ""),
    "a declared dependency may have it": (package("conda", libd(function("f", "V1")), app(Import("f", "libd.so", "V1"), needed=D)), package("conda", app(Import("f", "libd.so", "V1"), needed=D), requires=("d",)), "warning app f@V1"),
    "only a wheel's path leads into other packages": ([so(path="lib/libk.so"), app(path="bin/app", runpath="$ORIGIN/../lib/")], [app(path="bin/app", runpath="$ORIGIN/../lib/")], "breaking app libk.so"),
    "the build has another version": ([so(path="libk.so.2"), app(needed=())], [so(path="libk.so.2"), app(needed=K1)], "breaking app libk.so.1"),
    "and no path of its own": ([so(path="libk.so.2"), program(needed=())], [so(path="libk.so.2"), program(needed=K1)], "warning app libk.so.1"),
    "it always took the system's": ([so(path="libk.so.2"), app(needed=K1)], [so(path="libk.so.2"), app(needed=K1)], ""),
    "a new module may do so": ([so(path="libk.so.2")], [so(path="libk.so.2"), app(needed=K1)], ""),
    "in a wheel that is a matter of promises": (wheel(TAG, so(path="libk.so.2"), plug(needed=())), wheel(TAG, so(path="libk.so.2"), plug(needed=K1)), ""),
    "a library may wrap its own earlier version": ([so(path="libk.so.2")], [so(path="libk.so.2", needed=K1)], ""),
    "a DLL is no other version": ([pe(), app(needed=())], [pe(), app()], ""),
    "nor is a program": ([app(path="k", needed=()), app(needed=())], [app(path="k", needed=()), app()], ""),
    "nor a consumer": ([app(needed=())], [app(needed=K1)], "", {"consumer": so(path="libk.so.2")}),
    "a DLL asks for a version that was not shipped": ([pe("f", path="k-1.dll"), dll("f", library="k-1.dll")], [pe("f", path="k-2.dll"), dll("f", library="k-3.dll")], "breaking u.dll f"),
    "a library for another machine": (None, [so("f", machine="arm64"), app("f")], "breaking app libk.so"),
    "in place of one from outside": ([app("g")], [so(machine="arm64"), app("g")], "breaking app libk.so"),
    "the loader goes on to the system's": (None, [ARM_Z, app(needed=Z)], ""),
    "which it took before": ([app(needed=Z)], [ARM_Z, app(needed=Z)], ""),
    "its versions do not count": (None, [so(function("f", "V1"), path="libz.so.1", machine="arm64"), app(needed=Z, needed_versions={"libz.so.1": ("V2",)})], ""),
    "nor does its name": (None, [ARM_Z, plug("z_f", needed=(*Z, "libc.so.6"))], ""),
    "unless the build supplied it": ([so(path="libz.so.1"), app(needed=Z)], [ARM_Z, app(needed=Z)], "breaking app libz.so.1"),
    "or a consumer was given for it": (None, ARM_Z, "breaking app libz.so.1", {"consumer": program(needed=Z)}),
}

CONSUMERS = {
    "its paths say nothing": (None, [so(path="lib/libk.so")], "", {"consumer": app()}),
    "nor of the libraries below": (None, NESTED, "", {"consumer": app()}),
    "a copy of the library does not stand in": (so("f"), so(), "breaking app f", {"consumer": [so("f"), app("f")]}),
    "a program is no such copy": ([so("f"), app()], [so(), app()], "breaking app f", {"consumer": app("f")}),
    "a new SONAME": (so(path="libk.so.1"), so(path="libk.so.2"), "breaking app libk.so.1", {"consumer": program(needed=K1)}),
    "a lone file goes by its SONAME": (None, so(path="new.so", soname="libk.so"), "breaking plug.so k_f", {"consumer": plug("k_f")}),
    "a guess that was as good before": (so(), so("g"), "", {"consumer": plug("k_f")}),
    "the build is the system's library": (None, [so(function("g", "V1"), path="libstdc++.so.6")], "breaking app f@V1", {"consumer": app(Import("f", "libstdc++.so.6", "V1"), needed=("libstdc++.so.6",))}),
}

BINDING = {
    "the system's library answers for its versions": (None, [app(Import("later", "libc.so.6", "GLIBC_2.99"), needed=("libc.so.6",))], ""),
    "a version of a library that another loads": (None, [libk(needed=D, runpath="$ORIGIN"), libd(function("f", "V2")), app(Import("f", "libd.so", "V1"))], "breaking app f@V1"),
    "a version that no import names": (None, [so(function("f", "V1")), app(needed_versions={"libk.so": ("V1", "V2")})], "breaking app V2"),
    "a library without versions draws a warning of the loader": (None, [so("f", version_table=True), app(F_V1)], ""),
    "without a version, the oldest": (None, [so(function("f", "V1", default=False)), app("f")], ""),
    "a protected function": (None, [so(function("f", visibility="protected")), app("f")], ""),
    "a gap may hide the name": (None, [so(function("g", "V1"), gaps=cut("exports")), app(F_V1)], "gap new truncated"),
    "or the version": (None, [so(function("g", "V2"), gaps=cut("exports")), app(F_V1)], "gap new truncated"),
    "or a further dependency": (None, [so(gaps=cut("imports")), app("f")], "gap new truncated"),
    "or a file": (None, [so(), CUT_LISTING, app("f")], "gap new truncated"),
    "each program answers for itself": (None, [libk("f"), app(path="a", exports=["f"]), app(path="b")], "breaking libk.so f"),
    "with the copy that it finds": (None, [*TWO_DS, libk(Import("f", "libd.so", "V1"), needed=D), app(path="first", **rpath("$ORIGIN:$ORIGIN/a")), app(path="second", needed=("libk.so", "$ORIGIN/a/libd.so"), **rpath("$ORIGIN:$ORIGIN/b"))], "breaking libk.so f@V1"),
    "the worst process counts": ([libk(needed=D, runpath="$ORIGIN"), libd(), UNSURE, SURE], [libk("d_f", needed=D, runpath="$ORIGIN"), libd(), UNSURE, SURE], "breaking libk.so d_f"),
    "wherever it comes": ([libk(needed=D, runpath="$ORIGIN"), libd(), replace(SURE, path="0"), UNSURE], [libk("d_f", needed=D, runpath="$ORIGIN"), libd(), replace(SURE, path="0"), UNSURE], "breaking libk.so d_f"),
    "a plug-in supplies its library": (None, [libk("f", needed=D), libd(), plug(exports=["f"], runpath=None)], ""),
    "which it names by its SONAME": (None, [libk("f", path="libk.so.1.0", soname="libk.so.1", needed=D), libd(), plug(exports=["f"], needed=K1, runpath=None)], ""),
    "it was linked again, without the version": ([so(function("f", "V1")), plug(F_V1)], [so(), plug("f")], "breaking plug.so f"),
    "it went, and the plug-in has no path": ([so("f"), plug("f", runpath=None)], [so(), plug("f", runpath=None)], "breaking plug.so f"),
    "it is in a library that something may load": ([so("f"), libd(), plug("f", runpath=None)], [so(), libd("f"), plug("f", runpath=None)], "warning plug.so f"),
    "but the plug-in found all by itself": ([so("f"), libd(), plug("f")], [so(), libd("f"), plug("f")], "breaking plug.so f"),
    "and nothing loads before a program": ([so("f"), libd(), program("f", needed=KX)], [so(), libd("f"), program("f", needed=KX)], "breaking app f"),
    "a library from outside took its place": ([so("f"), plug("f")], [plug("f", needed=("libx.so",))], "warning plug.so f"),
    "its program no longer exports it": ([libk("f"), app(exports=["f"], needed=KX)], [libk("f"), app(needed=KX)], "breaking libk.so f"),
    "though another program does": ([libk("f"), app(exports=["f"], needed=KX)], [libk("f"), app(needed=KX), app(path="b", exports=["f"], needed=())], "breaking libk.so f"),
    "its program may now open it": ([libk("f"), host(exports=["f"])], [libk("f"), app(exports=["f"], needed=())], ""),
    "it moved to a program that opens nothing": ([so("f"), plug("f")], [so(), plug("f"), app(exports=["f"], needed=())], "breaking plug.so f"),
    "a new import that binds": ([so("f"), plug()], [so("f"), plug("f")], ""),
    "a weak one that never did": ([so(function("g", "V1")), plug(replace(F_V1, weak=True))], [so(function("g", "V1")), plug("f")], ""),
}

GUESSES = {
    "other parameters": (None, [so("_ZN2ns1fEi"), plug("_ZN2ns1fEl")], "breaking plug.so _ZN2ns1fEl"),
    "of a global function": (None, [so("_Z1fi"), plug("_Z1fl")], "breaking plug.so _Z1fl"),
    "another function may be the host's": (None, [so("_ZN2ns1fEi"), plug("_ZN2ns1gEi")], ""),
    "an inline copy shows nothing": (None, [so(function("_ZN2ns1fEi", binding="weak")), plug("_ZN2ns1fEl")], ""),
    "nor a C++ function for a C name": (None, [so("cl_a", "_Z4cl_fi"), plug("cl_f")], ""),
    "nor an overload in std": (None, [so("_ZSt4drawN2ns1AE"), plug("_ZSt4drawN2ns1BE")], ""),
    "a library without a SONAME goes by its file name": (None, [so(soname=None), plug("k_f")], "breaking plug.so k_f"),
    "the interpreter and libstdc++ need not be asked for": (None, [so(), plug("PyErr_Clear", "_Znwm", needed=K)], ""),
    "another library of the build has it": (None, [so(), libd("k_f"), plug("k_f")], ""),
    "a new import, named like the build's": ([so("cl_a"), plug("host_f")], [so("cl_a"), plug("host_f", "cl_b")], "warning plug.so cl_b"),
    "one that it always had": ([so("cl_a"), plug("cl_b")], [so("cl_a"), plug("cl_b")], ""),
    "the first that would need a host": ([so("f"), plug("f", "puts", Import("hook", weak=True))], [so("f"), plug("f", "puts", "host_f")], "warning plug.so host_f"),
}

MOVED = [so("f"), libd(), plug("f")], [so(), libd("f"), plug("f")]
HOSTS = {
    "the host has loaded what has it now": ([*MOVED[0], host(needed=D)], [*MOVED[1], host(needed=D)], ""),
    "a program that opens nothing is no host": ([*MOVED[0], app(needed=D)], [*MOVED[1], app(needed=D)], "breaking plug.so f"),
    "nor is a library": ([*MOVED[0], plug("dlopen", path="b.so", needed=D)], [*MOVED[1], plug("dlopen", path="b.so", needed=D)], "breaking plug.so f"),
    "nor a program for another machine": ([so("f"), plug("f")], [so(), plug("f"), libd("f", machine="arm64"), host(needed=D, machine="arm64")], "breaking plug.so f"),
    "or for Windows": ([so("f"), plug("f")], [so(), plug("f"), replace(exe("LoadLibraryA", library="kernel32.dll"), exports=pe("f").exports)], "breaking plug.so f"),
    "the host has loaded the library": (None, [so(path="lib/libk.so"), plug(), host(runpath="$ORIGIN/lib")], ""),
    "as before": ([so(path="lib/libk.so"), plug(), host(runpath="$ORIGIN/lib")], [so(path="lib/libk.so"), plug(), host(runpath="$ORIGIN/lib")], ""),
    "the plug-in used to find it itself": ([so(path="lib/libk.so"), plug(runpath="$ORIGIN/lib"), host(runpath="$ORIGIN/lib")], [so(path="lib/libk.so"), plug(), host(runpath="$ORIGIN/lib")], "condition plug.so libk.so"),
    "a host that does not load it": ([so(), plug(), host(needed=())], [so(path="lib/libk.so"), plug(), host(needed=())], "breaking plug.so libk.so"),
    "one that misses a library on the way": ([libk(needed=D, runpath="$ORIGIN"), libd(), plug(), host(needed=())], [libk(needed=D, runpath="$ORIGIN"), libd(path="lib/libd.so"), plug(), host(needed=())], "breaking libk.so libd.so"),
    "one that has a copy of its own": (None, [*LOST_D, plug(), so(path="own/libk.so"), host(runpath="$ORIGIN/own")], "warning libk.so libd.so"),
    "a library that always leaned on its program": ([libk("f"), libd("f"), app(needed=KD)], [libk("f"), libd("f"), app(needed=KD)], ""),
    "it moved further down": ([so("f"), plug("f")], [so(needed=D, runpath="$ORIGIN"), libd("f"), plug("f")], ""),
    "glibc has it anyway": ([libk("puts", needed=D), libd("puts"), app(needed=KD)], [libk("puts"), libd("puts"), app(needed=KD)], ""),
}

WINDOWS = {
    "a new DLL outside the program's folder": ([pe("f"), exe("f")], [pe("f"), pe("f", path="lib/d.dll"), exe("f", library="d.dll")], "breaking u.exe d.dll"),
    "a DLL's host may add that folder": ([pe("f"), dll("f")], [pe("f"), pe("f", path="lib/d.dll"), dll("f", library="d.dll")], ""),
    "the copy that the host has loaded wins": (None, [*TWO_KS, dll("f", path="p/u.dll")], ""),
    "for a forwarder too, which is broken on its own": (None, [*TWO_KS, replace(forwarding("k.f"), path="p/j.dll"), dll("f", library="j.dll", path="p/u.dll")], "breaking j.dll f"),
    "a DLL for another machine": (None, [pe("f", machine="arm64"), exe("f")], "breaking u.exe f"),
    "one that Windows has too": (None, [pe(path="dbghelp.dll", machine="arm64"), exe("f", library="dbghelp.dll")], ""),
    "a copy of that, for this machine": (None, [pe(path="dbghelp.dll"), exe("f", library="dbghelp.dll")], "breaking u.exe f"),
    "a name that only looks like an API set": (None, [pe(path="api-ms-own.dll"), exe("f", library="api-ms-own.dll")], "breaking u.exe f"),
    "ARM64 takes the first table of an ARM64X DLL": (None, [ARM64X, exe("f", "g", machine="arm64")], "breaking u.exe g"),
    "x64 takes the second": (None, [ARM64X, exe("f", "g")], "breaking u.exe f"),
    "a forwarder's DLL went": ([forwarding("d.f"), pe("f", path="d.dll"), exe("f")], [forwarding("d.f"), exe("f")], "breaking k.dll f; breaking u.exe f"),
    "Windows has that DLL": ([forwarding("ucrtbase.f"), pe("f", path="ucrtbase.dll")], [forwarding("ucrtbase.f")], ""),
    "a gap may hide it": ([forwarding("d.f"), pe("f", path="d.dll")], [forwarding("d.f"), CUT_LISTING], "gap new truncated"),
    "an ordinal holds another name": ([pe("f"), exe(1)], [pe("a", "f"), exe(1)], "breaking u.exe #1"),
    "the same name": ([pe("f"), exe(1)], [pe("f", "g"), exe(1)], ""),
    "it got a name": ([pe(Export(ordinal=1)), exe(1)], [pe("f"), exe(1)], ""),
    "it lost its name": ([pe("f"), exe(1)], [pe(Export(ordinal=1)), exe(1)], ""),
    "its user has other imports now": ([pe("f"), exe(1)], [pe("a", "f"), exe(1, 2)], ""),
    "or other bytes": ([pe("f"), exe(1, digest="1")], [pe("a", "f"), exe(1, digest="2")], ""),
    "it held nothing before": ([pe("f"), exe(2)], [pe("f", "g"), exe(2)], ""),
    "a delay load was lost": (delaying(), dll("f"), "condition u.dll k.dll"),
    "for one of two DLLs": (delaying("d.dll"), dll("f", needed=("k.dll", "d.dll")), "condition u.dll k.dll"),
    "for a DLL of the build": ([pe("f"), delaying()], [pe("f"), dll("f")], ""),
    "it was needed at once anyway": (delaying("k.dll"), dll("f"), ""),
}

MACOS = {
    "an absolute install name": (None, [dylib("f"), mac_app("f", library="/opt/k/libk.dylib", runpath=None)], ""),
    "a wheel is not installed there": (None, wheel(TAG, dylib("f"), bundle("f", library="/opt/k/libk.dylib")), "warning m.so /opt/k/libk.dylib"),
    "one for another machine": (None, [dylib("f", machine="x86_64"), mac_app("f", library="/opt/k/libk.dylib")], "breaking app f"),
    "what that exports again is not followed": (None, [dylib(machine="x86_64", needed=(SUB,), reexports=(SUB,)), mac_app("f")], "breaking app f"),
    "an LC_RPATH that misses": (None, [dylib("f", path="lib/libk.dylib"), mac_app("f")], "breaking app @rpath/libk.dylib"),
    "a plug-in's": (None, [dylib("f", path="lib/libk.dylib"), bundle("f")], "warning m.so @rpath/libk.dylib"),
    "@loader_path is the library's folder": (None, [dylib(path="lib/libk.dylib", needed=(SUB,)), dylib(path="lib/libs.dylib"), mac_app(runpath="@loader_path/lib")], ""),
    "@executable_path is the program's": (None, [dylib(path="lib/libk.dylib"), mac_app(runpath="@executable_path/lib")], ""),
    "for a plug-in, its host's": (None, [dylib(path="lib/libk.dylib"), bundle(path="plugins/m.so", runpath="@executable_path/lib"), mac_app("dlopen", library=SYSTEM)], ""),
    "an export that one architecture lacks": (None, [ARM_F, mac_app("f", machine=BOTH)], "breaking app f"),
    "which does not import it": (None, [ARM_F, mac_app(Import("f", "@rpath/libk.dylib", machines=("arm64",)), machine=BOTH)], ""),
    "the flat namespace": (None, [dylib("f"), mac_app(Import("f"))], ""),
    "is for each architecture too": (None, [ARM_F, mac_app(Import("f"), machine=BOTH)], "breaking app f"),
    "a name that is exported again": (None, [dylib(function("f", forwarder=f"{SUB}:g"), needed=(SUB,)), dylib("g", path="libs.dylib"), mac_app("f")], ""),
    "from a library that lacks it": (None, [dylib(function("f", forwarder=f"{SUB}:g"), needed=(SUB,)), dylib(path="libs.dylib"), mac_app("f")], "breaking app f"),
    "or from the system": (FROM_SYSTEM, FROM_SYSTEM, ""),
    "a gap may hide it": (None, [dylib(gaps=cut("exports")), mac_app("f")], "gap new truncated"),
}

CONDITIONS = {
    "a program has room for its TLS": (None, program(static_tls=4096), ""),
    "and is not opened": (None, program(no_dlopen=True), ""),
    "an older snapshot may have had it": (older(so()), so(executable_stack=True), ""),
    "or may still have it": (so(executable_stack=True), older(so("f")), ""),
}
# fmt: on

TABLES = {
    "search": SEARCH,
    "absent": ABSENT,
    "consumers": CONSUMERS,
    "binding": BINDING,
    "guesses": GUESSES,
    "hosts": HOSTS,
    "windows": WINDOWS,
    "macos": MACOS,
    "conditions": CONDITIONS,
}


def words(ruling, hit):
    level = "condition" if ruling.rule.id == "load.condition" else ruling.level
    return f"{level} {hit.file.rpartition('/')[2]} {hit.subject}"


@rows({f"{topic}: {name}": row for topic, table in TABLES.items() for name, row in table.items()})
def test_loading(row):
    verify(row, "consumer.broken", "load.condition", words=words)


def test_a_module_is_listed_if_it_takes_or_lacks_something():
    build = [so("f"), app("f", path="takes"), app("g", path="lacks"), app(path="idle")]
    found = report(None, build).comparison().consumers
    assert {c.file: (c.resolved, c.missing) for c in found} == {"takes": (1, 0), "lacks": (0, 1)}


@rows({
    "a library for another machine is passed over": (None, [ARM_Z, app("inflate", needed=Z)], "warning app inflate"),
    "the build needs what was given as a consumer": (None, [so(), app(needed=("libu.so",))], "", {"consumer": so(path="libu.so", needed=K)}),
    "an absolute install name needs no rpath": (None, [dylib("f"), mac_app("f", library="/opt/k/libk.dylib")], ""),
    "a file of another format is passed over": (None, [pe("f", path="libk.so"), so("f", path="lib/libk.so"), app("f", runpath="$ORIGIN:$ORIGIN/lib")], ""),
    "a library for another machine is all that the path has": (None, [so("f", machine="arm64"), so("f", path="far/libk.so"), app("f")], "breaking app libk.so"),
    "a consumer has no place in the build": (None, [so("f", path="lib/libk.so")], "", {"consumer": app("f")}),
    "a consumer may need another release": ([so(path="libk.so.2")], [so(path="libk.so.2")], "", {"consumer": plug(needed=("libk.so.1",))}),
    "a damaged consumer that is no module": (None, so(), "gap consumer unrecognised", {"consumer": File(path="k.fatbin", format="cuda-fatbin", gaps=cut("images"))}),
})  # fmt: skip
def test_what_only_looks_like_a_failure_or_a_pass(row):
    verify(row, "consumer.broken", words=words)
