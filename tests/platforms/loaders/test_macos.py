"""How dyld finds a library and binds a symbol."""

from msgspec.structs import replace

from offscope.model import Import
from tests.support.host_records import MANYLINUX, dylib, mac_app, sliced
from tests.support.records import function, wheel
from tests.support.verdicts import by_module, cut, rows, verify

SUBLIBRARY = "@loader_path/libs.dylib"
SYSTEM = "/usr/lib/libSystem.B.dylib"
UNIVERSAL = "arm64, x86_64"


def bundle(*imports, **fields):
    return mac_app(*imports, **{"path": "m.so", "type": "shared library"} | fields)


EXPORTS_ONLY_ON_ARM = dylib(function("f", machines=("arm64",)), machine=UNIVERSAL)
FROM_SYSTEM = [dylib(function("f", forwarder=f"{SYSTEM}:f"), needed=(SYSTEM,)), mac_app("f")]
ARM_TAG, BOTH_TAG = "py3-none-macosx_11_0_arm64", "py3-none-macosx_11_0_universal2"
LIBCXX = "@rpath/libc++.1.dylib"
FRAMEWORK = "k.framework/k"
FOR_BOTH = sliced(dylib("f"), arm64={}, x86_64={})

MACOS = {
    "a library of the system may have a name that is looked up in all": (
        None,
        [dylib(imports=(Import("IOHIDDeviceClose"),), needed=(SYSTEM,)), mac_app()],
        "",
    ),
    "also one that is new, in a library that looks up all its names so": (
        [dylib(imports=(Import("malloc"),), needed=(SYSTEM,))],
        [dylib(imports=(Import("malloc"), Import("__exp10")), needed=(SYSTEM,))],
        "",
    ),
    "but with two levels, the linker would have found it there": (
        [dylib(imports=(Import("malloc", SYSTEM),), needed=(SYSTEM,))],
        [dylib(imports=(Import("malloc", SYSTEM), Import("helper")), needed=(SYSTEM,))],
        "warning libk.dylib helper",
    ),
    "one slice loses its search path": (
        [FOR_BOTH, sliced(bundle("f"), arm64={}, x86_64={})],
        [FOR_BOTH, sliced(bundle("f"), arm64={}, x86_64={"search_paths": ()})],
        "breaking m.so @rpath/libk.dylib",
    ),
    "a library that only one slice needs": (
        None,
        wheel(BOTH_TAG, dylib(), sliced(bundle(), arm64={}, x86_64={"needed": (SYSTEM,)})),
        "",
    ),
    "or only a slice that the tag never loads": (
        None,
        wheel(ARM_TAG, dylib(), sliced(bundle(), arm64={}, x86_64={})),
        "",
    ),
    "a second user whose other slice has no way to it": (
        None,
        [
            FOR_BOTH,
            sliced(
                bundle(path="lib/libs.dylib", runpath=None), arm64={}, x86_64={"needed": (SYSTEM,)}
            ),
            sliced(
                mac_app(),
                arm64={"needed": ("@loader_path/lib/libs.dylib",), "search_paths": ()},
                x86_64={"needed": ("@rpath/libk.dylib", "@loader_path/lib/libs.dylib")},
            ),
        ],
        "breaking libs.dylib @rpath/libk.dylib",
    ),
    "a library for a phone": (
        None,
        [sliced(dylib(), arm64={"platform": "iOS"}), sliced(mac_app(), arm64={})],
        "breaking app @rpath/libk.dylib",
    ),
    "a Catalyst app loads those for macOS": (
        None,
        [sliced(dylib(), arm64={}), sliced(mac_app(), arm64={"platform": "Mac Catalyst"})],
        "",
    ),
    "@executable_path in a wheel is Python's folder": (
        None,
        wheel(ARM_TAG, dylib(), bundle(runpath="@executable_path")),
        "warning m.so @rpath/libk.dylib",
    ),
    "elsewhere it is that of a program which is not given": (
        None,
        [dylib(), bundle(runpath="@executable_path/../Frameworks")],
        "",
    ),
    "a wheel's frameworks are opened one by one": (
        None,
        wheel(
            ARM_TAG,
            dylib(path=FRAMEWORK, soname=f"@rpath/{FRAMEWORK}"),
            bundle(path="m.framework/m", library=f"@rpath/{FRAMEWORK}"),
        ),
        "",
    ),
    "an import from a library that is not listed": (
        None,
        [dylib("f"), replace(mac_app("f"), needed=())],
        "",
    ),
    "and one that is exported again": (None, [dylib(reexports=(SUBLIBRARY,)), mac_app("f")], ""),
    "an absolute install name": (
        None,
        [dylib("f"), mac_app("f", library="/opt/k/libk.dylib", runpath=None)],
        "",
    ),
    "a wheel is not installed there": (
        None,
        wheel(MANYLINUX, dylib("f"), bundle("f", library="/opt/k/libk.dylib")),
        "warning m.so /opt/k/libk.dylib",
    ),
    "one for another machine": (
        None,
        [dylib("f", machine="x86_64"), mac_app("f", library="/opt/k/libk.dylib")],
        "breaking app f",
    ),
    "what that exports again is not followed": (
        None,
        [dylib(machine="x86_64", needed=(SUBLIBRARY,), reexports=(SUBLIBRARY,)), mac_app("f")],
        "breaking app f",
    ),
    "an LC_RPATH that misses": (
        None,
        [dylib("f", path="lib/libk.dylib"), mac_app("f")],
        "breaking app @rpath/libk.dylib",
    ),
    "a plug-in's": (
        None,
        [dylib("f", path="lib/libk.dylib"), bundle("f")],
        "warning m.so @rpath/libk.dylib",
    ),
    "@loader_path is the library's folder": (
        None,
        [
            dylib(path="lib/libk.dylib", needed=(SUBLIBRARY,)),
            dylib(path="lib/libs.dylib"),
            mac_app(runpath="@loader_path/lib"),
        ],
        "",
    ),
    "@executable_path is the program's": (
        None,
        [dylib(path="lib/libk.dylib"), mac_app(runpath="@executable_path/lib")],
        "",
    ),
    "for a plug-in, its host's": (
        None,
        [
            dylib(path="lib/libk.dylib"),
            bundle(path="plugins/m.so", runpath="@executable_path/lib"),
            mac_app("dlopen", library=SYSTEM),
        ],
        "",
    ),
    "a library that lacks one of the program's architectures": (
        None,
        [dylib(), mac_app(machine=UNIVERSAL)],
        "breaking app @rpath/libk.dylib",
    ),
    "one that has an architecture to spare": (None, [dylib(machine=UNIVERSAL), mac_app()], ""),
    "an export that one architecture lacks": (
        None,
        [EXPORTS_ONLY_ON_ARM, mac_app("f", machine=UNIVERSAL)],
        "breaking app f",
    ),
    "which does not import it": (
        None,
        [
            EXPORTS_ONLY_ON_ARM,
            mac_app(Import("f", "@rpath/libk.dylib", machines=("arm64",)), machine=UNIVERSAL),
        ],
        "",
    ),
    "the flat namespace": (None, [dylib("f"), mac_app(Import("f"))], ""),
    "is for each architecture too": (
        None,
        [EXPORTS_ONLY_ON_ARM, mac_app(Import("f"), machine=UNIVERSAL)],
        "breaking app f",
    ),
    "a name that is exported again": (
        None,
        [
            dylib(function("f", forwarder=f"{SUBLIBRARY}:g"), needed=(SUBLIBRARY,)),
            dylib("g", path="libs.dylib"),
            mac_app("f"),
        ],
        "",
    ),
    "from a library that lacks it": (
        None,
        [
            dylib(function("f", forwarder=f"{SUBLIBRARY}:g"), needed=(SUBLIBRARY,)),
            dylib(path="libs.dylib"),
            mac_app("f"),
        ],
        "breaking app f",
    ),
    "or from the system": (FROM_SYSTEM, FROM_SYSTEM, ""),
    "a gap may hide it": (None, [dylib(gaps=cut("exports")), mac_app("f")], "gap new truncated"),
}


@rows(MACOS)
def test_macos(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)


def searching(path, library=LIBCXX, **fields):
    return wheel(ARM_TAG, sliced(bundle(library=library, runpath=path), arm64=fields))


IN_THE_SYSTEM = {
    "@rpath leads to /usr/lib": (None, searching("/usr/lib"), ""),
    "which lacks this one": (
        None,
        searching("/usr/lib", "@rpath/libomp.dylib"),
        "warning m.so @rpath/libomp.dylib",
    ),
    "or leads elsewhere": (None, searching("/opt/lib"), f"warning m.so {LIBCXX}"),
    "and dyld falls back for an older SDK": (None, searching("/opt/lib", sdk="13.3"), ""),
    "Swift's runtime": (None, searching("/usr/lib/swift", "@rpath/libswiftCore.dylib"), ""),
}


@rows(IN_THE_SYSTEM)
def test_libraries_of_the_system(row):
    verify(row, "package.promise", "consumer.broken", words=by_module)
