"""When a library that is not found is the build's fault."""

from offscope.model import File, Import
from tests.support.host_records import (
    LIBD,
    LIBK,
    LIBK_1,
    LIBK_2,
    LIBK_AND_LIBD,
    MANYLINUX,
    NESTED,
    app,
    dll,
    dylib,
    libd,
    mac_app,
    plug,
)
from tests.support.records import function, package, pe, program, so, wheel
from tests.support.verdicts import by_module, cut, rows, verify

ZLIB = ("libz.so.1",)
ARM_ZLIB = so(path="libz.so.1", machine="arm64")

ABSENT = {
    "the imports that it supplied are named": (
        [so("f"), libd("g"), app("f", "g", "puts", needed=LIBK_AND_LIBD)],
        [libd("g"), app("f", "g", "puts", needed=LIBK_AND_LIBD)],
        "breaking app f",
    ),
    "another version was never supplied": (
        [so(path="libk.so.2"), app(needed=LIBK_1 + LIBK_2)],
        [app(needed=LIBK_1 + LIBK_2)],
        "breaking app libk.so.2",
    ),
    "the system has zlib": ([so(path="libz.so.1"), app(needed=ZLIB)], [app(needed=ZLIB)], ""),
    "a declared dependency may have it": (
        package("conda", libd(function("f", "V1")), app(Import("f", "libd.so", "V1"), needed=LIBD)),
        package("conda", app(Import("f", "libd.so", "V1"), needed=LIBD), requires=("d",)),
        "warning app f@V1",
    ),
    "only a wheel's path leads into other packages": (
        [so(path="lib/libk.so"), app(path="bin/app", runpath="$ORIGIN/../lib/")],
        [app(path="bin/app", runpath="$ORIGIN/../lib/")],
        "breaking app libk.so",
    ),
    "the build has another version": (
        [so(path="libk.so.2"), app(needed=())],
        [so(path="libk.so.2"), app(needed=LIBK_1)],
        "breaking app libk.so.1",
    ),
    "and no path of its own": (
        [so(path="libk.so.2"), program(needed=())],
        [so(path="libk.so.2"), program(needed=LIBK_1)],
        "warning app libk.so.1",
    ),
    "it always took the system's": (
        [so(path="libk.so.2"), app(needed=LIBK_1)],
        [so(path="libk.so.2"), app(needed=LIBK_1)],
        "",
    ),
    "a new module may do so": (
        [so(path="libk.so.2")],
        [so(path="libk.so.2"), app(needed=LIBK_1)],
        "",
    ),
    "in a wheel that is a matter of promises": (
        wheel(MANYLINUX, so(path="libk.so.2"), plug(needed=())),
        wheel(MANYLINUX, so(path="libk.so.2"), plug(needed=LIBK_1)),
        "",
    ),
    "a library may wrap its own earlier version": (
        [so(path="libk.so.2")],
        [so(path="libk.so.2", needed=LIBK_1)],
        "",
    ),
    "a DLL is no other version": ([pe(), app(needed=())], [pe(), app()], ""),
    "nor is a program": (
        [app(path="k", needed=()), app(needed=())],
        [app(path="k", needed=()), app()],
        "",
    ),
    "nor a consumer": (
        [app(needed=())],
        [app(needed=LIBK_1)],
        "",
        {"consumer": so(path="libk.so.2")},
    ),
    "a DLL asks for a version that was not shipped": (
        [pe("f", path="k-1.dll"), dll("f", library="k-1.dll")],
        [pe("f", path="k-2.dll"), dll("f", library="k-3.dll")],
        "breaking u.dll f",
    ),
    "a library for another machine": (
        None,
        [so("f", machine="arm64"), app("f")],
        "breaking app libk.so",
    ),
    "in place of one from outside": (
        [app("g")],
        [so(machine="arm64"), app("g")],
        "breaking app libk.so",
    ),
    "the loader goes on to the system's": (None, [ARM_ZLIB, app(needed=ZLIB)], ""),
    "which it took before": ([app(needed=ZLIB)], [ARM_ZLIB, app(needed=ZLIB)], ""),
    "its versions do not count": (
        None,
        [
            so(function("f", "V1"), path="libz.so.1", machine="arm64"),
            app(needed=ZLIB, needed_versions={"libz.so.1": ("V2",)}),
        ],
        "",
    ),
    "nor does its name": (None, [ARM_ZLIB, plug("z_f", needed=(*ZLIB, "libc.so.6"))], ""),
    "unless the build supplied it": (
        [so(path="libz.so.1"), app(needed=ZLIB)],
        [ARM_ZLIB, app(needed=ZLIB)],
        "breaking app libz.so.1",
    ),
    "or a consumer was given for it": (
        None,
        ARM_ZLIB,
        "breaking app libz.so.1",
        {"consumer": program(needed=ZLIB)},
    ),
}


@rows(ABSENT)
def test_absent(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)


CONSUMERS = {
    "its paths say nothing": (None, [so(path="lib/libk.so")], "", {"consumer": app()}),
    "nor of the libraries below": (None, NESTED, "", {"consumer": app()}),
    "a copy of the library does not stand in": (
        so("f"),
        so(),
        "breaking app f",
        {"consumer": [so("f"), app("f")]},
    ),
    "a program is no such copy": (
        [so("f"), app()],
        [so(), app()],
        "breaking app f",
        {"consumer": app("f")},
    ),
    "a new SONAME": (
        so(path="libk.so.1"),
        so(path="libk.so.2"),
        "breaking app libk.so.1",
        {"consumer": program(needed=LIBK_1)},
    ),
    "a lone file goes by its SONAME": (
        None,
        so(path="new.so", soname="libk.so"),
        "breaking plug.so k_f",
        {"consumer": plug("k_f")},
    ),
    "a guess that was as good before": (so(), so("g"), "", {"consumer": plug("k_f")}),
    "the build is the system's library": (
        None,
        [so(function("g", "V1"), path="libstdc++.so.6")],
        "breaking app f@V1",
        {"consumer": app(Import("f", "libstdc++.so.6", "V1"), needed=("libstdc++.so.6",))},
    ),
}


@rows(CONSUMERS)
def test_consumers(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)


WHAT_ONLY_LOOKS_LIKE_A_FAILURE_OR_A_PASS = {
    "a library for another machine is passed over": (
        None,
        [ARM_ZLIB, app("inflate", needed=ZLIB)],
        "warning app inflate",
    ),
    "the build needs what was given as a consumer": (
        None,
        [so(), app(needed=("libu.so",))],
        "",
        {"consumer": so(path="libu.so", needed=LIBK)},
    ),
    "an absolute install name needs no rpath": (
        None,
        [dylib("f"), mac_app("f", library="/opt/k/libk.dylib")],
        "",
    ),
    "a file of another format is passed over": (
        None,
        [
            pe("f", path="libk.so"),
            so("f", path="lib/libk.so"),
            app("f", runpath="$ORIGIN:$ORIGIN/lib"),
        ],
        "",
    ),
    "a library for another machine is all that the path has": (
        None,
        [so("f", machine="arm64"), so("f", path="far/libk.so"), app("f")],
        "breaking app libk.so",
    ),
    "a consumer has no place in the build": (
        None,
        [so("f", path="lib/libk.so")],
        "",
        {"consumer": app("f")},
    ),
    "a consumer may need another release": (
        [so(path="libk.so.2")],
        [so(path="libk.so.2")],
        "",
        {"consumer": plug(needed=("libk.so.1",))},
    ),
    "a damaged consumer that is no module": (
        None,
        so(),
        "gap consumer unrecognised",
        {"consumer": File(path="k.fatbin", format="cuda-fatbin", gaps=cut("images"))},
    ),
}


@rows(WHAT_ONLY_LOOKS_LIKE_A_FAILURE_OR_A_PASS)
def test_what_only_looks_like_a_failure_or_a_pass(row):
    verify(row, "consumer.broken", words=by_module)
