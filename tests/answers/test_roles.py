"""Which files and exports are an interface, and which are incidental."""

from tests.support.device_records import sm90
from tests.support.host_records import INLINE_COPY, LLVM_NAME, MANY_NAMES, MANYLINUX, VENDORED, uses
from tests.support.records import (
    coff,
    function,
    gpu,
    image,
    other,
    pe,
    program,
    so,
    variable,
    wheel,
)
from tests.support.verdicts import briefly, rows, verify

VENDORED_WITH_HASH = "k.libs/libz-0a1b2c3d.so.1"

ROLES = {
    "an extension's other exports": (
        [so("PyInit_m", "f", path="m.so")],
        [so("PyInit_m", path="m.so")],
        "export.removed info",
    ),
    "its init function": (
        [so("PyInit_m", "f", path="m.so")],
        [so("f", path="m.so")],
        "export.removed breaking",
    ),
    "what another file imports of it": (
        [so("PyInit_m", "f"), uses("f")],
        [so("PyInit_m"), uses("f")],
        "export.removed breaking; consumer.broken breaking",
    ),
    "a plug-in's C name": (
        [so("f", path="p.so", soname=None)],
        [so(path="p.so", soname=None)],
        "export.removed breaking",
    ),
    "its C++ name": (
        [so("_Z1fv", path="p.so", soname=None)],
        [so(path="p.so", soname=None)],
        "export.removed info",
    ),
    "a linker finds a library with no SONAME": (
        [so("_Z1fv", soname=None)],
        [so(soname=None)],
        "export.removed breaking",
    ),
    "a module that is linked against": (
        [so("_Z1fv", path="p.so", soname=None), uses(needed=("p.so",))],
        [so(path="p.so", soname=None), uses(needed=("p.so",))],
        "export.removed breaking",
    ),
    "a lone file may be anything": (
        so("_Z1fv", path="p.so", soname=None),
        so(path="p.so", soname=None),
        "export.removed breaking",
    ),
    "a program's exports": (
        [so("f", type="executable")],
        [so(type="executable")],
        "export.removed info",
    ),
    "a vendored library's export": (
        [so("f", INLINE_COPY, path=VENDORED_WITH_HASH)],
        [so(path=VENDORED_WITH_HASH)],
        "export.removed info; export.removed-weak info",
    ),
    "its variable": (
        [so(variable("v", 8), path=VENDORED_WITH_HASH)],
        [so(variable("v", 4), path=VENDORED_WITH_HASH)],
        "export.changed info",
    ),
    "its versions and SONAME": (
        [so(function("f", "V1"), path=VENDORED_WITH_HASH)],
        [so(function("f", "V2"), path="k.libs/libz-ffffffff.so.2")],
        "export.version-moved info; file.identity info",
    ),
    "auditwheel's hash": (
        [so(path=VENDORED_WITH_HASH)],
        [so(path="k.libs/libz-ffffffff.so.1")],
        "",
    ),
    "a hash after a dot": ([so(path="libz.8053c0ed.so.1")], [so(path="libz.41118559.so.1")], ""),
    "delvewheel's hash": ([pe(path=f"z-{'a' * 32}.dll")], [pe(path=f"z-{'b' * 32}.dll")], ""),
    "a date is no hash": (
        [so("f", path="libz-20250101.so")],
        [so(path="libz-20250101.so")],
        "export.removed breaking",
    ),
    "a vendored library went": ([so(), so(path=VENDORED_WITH_HASH)], [so()], "file.removed info"),
    "with device code": (
        [so(), gpu("sm_90", path=VENDORED_WITH_HASH)],
        [so()],
        "file.removed warning",
    ),
    "its device code counts": (
        [gpu("sm_75", "sm_90", path=VENDORED_WITH_HASH)],
        [gpu("sm_90", path=VENDORED_WITH_HASH)],
        "target.removed breaking",
    ),
    "a leak in it": (
        [so(path=VENDORED_WITH_HASH)],
        [so(LLVM_NAME, path=VENDORED_WITH_HASH)],
        "export.leaked info",
    ),
    "a leak was stopped": (so("f", LLVM_NAME), so("f"), "export.removed warning"),
    "an anonymous namespace": (so("_ZN12_GLOBAL__N_11fEv"), so(), "export.removed info"),
    "nvcc's hashes": (
        so("_ZN43_GLOBAL__N__aaaaaaaa_6_nms_cu_4d27c49f_17691fEv"),
        so("_ZN43_GLOBAL__N__bbbbbbbb_6_nms_cu_4d27c49f_18001fEv"),
        "",
    ),
    "a kernel's launch stub": (
        so("_Z1kv", images=(image("sm_90", "_Z1kv"),)),
        sm90("_Z1kv"),
        "export.removed info",
    ),
    "a template's instance in a DLL": (
        pe("F", INLINE_COPY.name),
        pe("F"),
        "export.removed warning",
    ),
    "a function that only takes one": (pe("F", "_Z1g1AIiE"), pe("F"), "export.removed breaking"),
    "a name that follows the release": (
        wheel(MANYLINUX, so(soname="libk.so.1.2.3"), other("k.h")),
        wheel(MANYLINUX, so(soname="libk.so.1.2.4"), other("k.h")),
        "file.identity warning",
    ),
    "a wheel that asks for more": (
        wheel(MANYLINUX, so()),
        wheel(MANYLINUX.replace("28", "34"), so()),
        "dependency.changed warning",
    ),
    "a private file": (so("f"), so(), "export.removed info", {"policy": {"private": ["libk*"]}}),
    "a private name": (
        so("_ZN6detail1fEv"),
        so(),
        "export.removed info",
        {"policy": {"private": ["detail::*"]}},
    ),
    "a public file": (
        [so("f", path=VENDORED_WITH_HASH)],
        [so(path=VENDORED_WITH_HASH)],
        "export.removed breaking",
        {"policy": {"public": ["libz*"]}},
    ),
    "a public name": (
        [so("PyInit_m", "f")],
        [so("PyInit_m")],
        "export.removed breaking",
        {"policy": {"public": ["f"]}},
    ),
    "a consumer outweighs the policy": (
        so("f"),
        so(),
        "export.removed breaking; consumer.broken breaking",
        {"policy": {"private": ["*"]}, "consumer": program("f")},
    ),
    "an ELF archive is no DLL": (None, coff(*MANY_NAMES, member_format="elf"), ""),
    "a kernel's own variable": (sm90(), sm90(undefined=("_ZZ1kvE4smem",)), ""),
}


@rows(ROLES)
def test_roles(row):
    verify(row, words=briefly)


NAMES_OF_LINKS = {
    "the policy calls a file private by the name of a link": (
        [so("f", path="libk.so.1", links=("libalias.so",))],
        [so(path="libk.so.1", links=("libalias.so",))],
        "export.removed info f",
        {"policy": {"private": ["libalias.so"]}},
    ),
    "the policy calls a file public by the name of a link": (
        [so("f", path=VENDORED, links=("libalias.so",))],
        [so(path=VENDORED, links=("libalias.so",))],
        "export.removed breaking f",
        {"policy": {"public": ["libalias.so"]}},
    ),
}


@rows(NAMES_OF_LINKS)
def test_names_of_links(row):
    verify(row)
