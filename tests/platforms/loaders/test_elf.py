"""Where glibc's loader looks for a library, and how it binds a symbol."""

from msgspec.structs import replace

from offscope.model import Import
from tests.support.host_records import (
    LIBD,
    LIBD_OUT_OF_REACH,
    LIBK,
    LIBK_1,
    LIBK_2,
    LIBK_AND_LIBD,
    MANYLINUX,
    NESTED,
    VERSIONED_IMPORT,
    app,
    libd,
    libk,
    plug,
    rpath,
)
from tests.support.records import function, package, program, so, wheel
from tests.support.verdicts import CUT_LISTING, by_module, cut, older, rows, unreadable, verify

MISNAMED = so(path="libk.so.1.0", soname="libk.so.1")

SEARCH = {
    "a folder below the program": (None, [so(path="lib/libk.so"), app(runpath="$ORIGIN/lib")], ""),
    "an RPATH adds to those above it": (
        None,
        [
            libk(path="a/libk.so", needed=LIBD, **rpath("$ORIGIN")),
            libd(path="b/libd.so"),
            app(**rpath("$ORIGIN/a:$ORIGIN/b")),
        ],
        "",
    ),
    "a name with a slash is not searched for": (
        None,
        [so(path="lib/libk.so"), app(needed=("$ORIGIN/lib/libk.so",))],
        "",
    ),
    "a Debian package's /lib": (
        None,
        package("deb", so(path="lib/libk.so"), app(path="usr/bin/app")),
        "",
    ),
    "its private folder": (
        None,
        package("deb", so(path="usr/lib/app/libk.so"), app(path="usr/bin/app")),
        "breaking app libk.so",
    ),
    "conda's lib is not the system's": (
        None,
        package("conda", so(path="lib/libk.so"), app(path="bin/app")),
        "breaking app libk.so",
    ),
    "a staged /usr/lib is": (None, [so(path="usr/lib/libk.so"), app(path="usr/bin/app")], ""),
    "a library without a SONAME is missed too": (
        None,
        [so(path="lib/libk.so", soname=None), app()],
        "breaking app libk.so",
    ),
    "nothing is found by its SONAME": (
        None,
        [MISNAMED, app(needed=LIBK_1)],
        "breaking app libk.so.1",
    ),
    "whatever the file is called": (
        None,
        [replace(MISNAMED, path="new.so"), app(needed=LIBK_1)],
        "breaking app libk.so.1",
    ),
    "without paths, ldconfig may make the link": (None, [MISNAMED, program(needed=LIBK_1)], ""),
    "a wheel needs its paths": (
        None,
        wheel(MANYLINUX, so(path="k/libk.so"), plug(runpath=None)),
        "warning plug.so libk.so",
    ),
    "a cycle through a link": (
        None,
        [
            libk("f", path="libk.so.1", links=LIBK, needed=LIBD, runpath="$ORIGIN"),
            libd(needed=LIBK, runpath="$ORIGIN"),
            app(needed=LIBK_1),
        ],
        "breaking libk.so.1 f",
    ),
    "a missed library and a missing import": (
        None,
        [so(path="lib/libk.so"), app("f")],
        "breaking app libk.so; breaking app f",
    ),
    "a missed library has what it has": (
        None,
        [so(function("f", "V1"), path="lib/libk.so"), app(VERSIONED_IMPORT)],
        "breaking app libk.so",
    ),
    "a plug-in's path misses it": (
        None,
        [so(path="lib/libk.so"), plug()],
        "warning plug.so libk.so",
    ),
    "it misses a new dependency": (
        [so(), plug()],
        [so(), libd(path="lib/libd.so"), plug(needed=LIBK_AND_LIBD)],
        "breaking plug.so libd.so",
    ),
    "so does a module of a wheel": (
        wheel(MANYLINUX, so(), plug()),
        wheel(MANYLINUX, so(), libd(path="lib/libd.so"), plug(needed=LIBK_AND_LIBD)),
        "warning plug.so libd.so",
    ),
    "which found the earlier version": (
        wheel(MANYLINUX, so(path="libk.so.1"), plug(needed=LIBK_1)),
        wheel(MANYLINUX, so(path="lib/libk.so.2"), plug(needed=LIBK_2)),
        "breaking plug.so libk.so.2",
    ),
    "a program's first path misses it": (
        [so(path="lib/libk.so"), program()],
        [so(path="lib/libk.so"), app()],
        "breaking app libk.so",
    ),
    "a new program meets what only a host could mend": (
        LIBD_OUT_OF_REACH,
        [*LIBD_OUT_OF_REACH, app()],
        "breaking libk.so libd.so",
    ),
    "a file that could not be read may be it": (
        [so("f"), app("f")],
        [unreadable("libk.so"), app("f")],
        "gap new truncated",
    ),
    "so may one that was not listed": (
        [so("f"), app("f")],
        [CUT_LISTING, app("f")],
        "gap new truncated",
    ),
    "an older snapshot's path may be an RPATH": (
        None,
        older([*NESTED, app(runpath="$ORIGIN/lib")]),
        "",
    ),
    "it is one if the other side's is": (
        [*NESTED, app(**rpath("$ORIGIN/lib"))],
        older([*NESTED, app(runpath="$ORIGIN/lib")]),
        "",
    ),
    "and else it is not": (
        older([*NESTED, app(runpath="$ORIGIN/lib")]),
        [*NESTED, app(runpath="$ORIGIN/lib")],
        "",
    ),
}


@rows(SEARCH)
def test_search(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)


BINDING = {
    "the system's library answers for its versions": (
        None,
        [app(Import("later", "libc.so.6", "GLIBC_2.99"), needed=("libc.so.6",))],
        "",
    ),
    "a version of a library that another loads": (
        None,
        [
            libk(needed=LIBD, runpath="$ORIGIN"),
            libd(function("f", "V2")),
            app(Import("f", "libd.so", "V1")),
        ],
        "breaking app f@V1",
    ),
    "a version that no import names": (
        None,
        [so(function("f", "V1")), app(needed_versions={"libk.so": ("V1", "V2")})],
        "breaking app V2",
    ),
    "a library without versions draws a warning of the loader": (
        None,
        [so("f", version_table=True), app(VERSIONED_IMPORT)],
        "",
    ),
    "without a version, the oldest": (None, [so(function("f", "V1", default=False)), app("f")], ""),
    "a weak import may lack its name in a version that is there": (
        None,
        [so(function("g", "V1")), app(replace(VERSIONED_IMPORT, weak=True))],
        "",
    ),
    "one that is not weak may not": (
        None,
        [so(function("g", "V1")), app(VERSIONED_IMPORT)],
        "breaking app f@V1",
    ),
    "a protected function": (None, [so(function("f", visibility="protected")), app("f")], ""),
    "a gap may hide the name": (
        None,
        [so(function("g", "V1"), gaps=cut("exports")), app(VERSIONED_IMPORT)],
        "gap new truncated",
    ),
    "or the version": (
        None,
        [so(function("g", "V2"), gaps=cut("exports")), app(VERSIONED_IMPORT)],
        "gap new truncated",
    ),
    "or a further dependency": (None, [so(gaps=cut("imports")), app("f")], "gap new truncated"),
    "or a file": (None, [so(), CUT_LISTING, app("f")], "gap new truncated"),
}


@rows(BINDING)
def test_binding(row):
    verify(row, "consumer.broken", "load.condition", words=by_module)
