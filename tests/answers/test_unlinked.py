"""What an object or an export list needs of a library."""

from offscope.model import Import
from tests.support.host_records import LIBRARY, object_file
from tests.support.records import coff, pe, so
from tests.support.verdicts import rows, verify

ON_X86 = {"machine": "x86"}


def export_list(*names):
    return coff(*names, path="k.def", type="export list")


def user(*imports, needed=("libk.so",), path="d.so"):
    imports = tuple(Import(item) if isinstance(item, str) else item for item in imports)
    return so(path=path, imports=imports, needed=needed)


OBJECTS = {
    "a 32-bit C name has an underscore": (
        pe("f", **ON_X86),
        pe("g", **ON_X86),
        "consumer.broken breaking f",
        {"consumer": object_file("_f@4", **ON_X86)},
    ),
    "a 32-bit C++ name has none": (
        pe("?f", **ON_X86),
        pe("g", **ON_X86),
        "consumer.broken breaking ?f",
        {"consumer": object_file("?f", **ON_X86)},
    ),
    "on 64 bits the underscore is part of the name": (
        pe("f"),
        pe("g"),
        "",
        {"consumer": object_file("_f")},
    ),
    "every name of a list is needed": (
        None,
        LIBRARY,
        "consumer.broken breaking other",
        {"consumer": export_list("k_a", "other")},
    ),
    "a name of the library's family": (
        None,
        LIBRARY,
        "consumer.broken warning k_b",
        {"consumer": object_file("k_b")},
    ),
    "a name of another family": (None, LIBRARY, "", {"consumer": object_file("z_b")}),
    "a prefix that is too short to tell": (None, LIBRARY, "", {"consumer": object_file("clB")}),
    "a reserved name": (None, LIBRARY, "", {"consumer": object_file("_k_b")}),
    "a name that the system has": (None, LIBRARY, "", {"consumer": object_file("pthread_create")}),
    "objects beside a module that was linked from them": (
        None,
        so("k_a"),
        "",
        {"consumer": [user("k_a"), object_file("k_b")]},
    ),
}


@rows(OBJECTS)
def test_objects(row):
    verify(row, "consumer.broken")
