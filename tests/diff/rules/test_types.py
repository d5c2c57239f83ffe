"""The rules about types at their default severities. `tests/diff/types` has the compiled pairs."""

from offscope.model import Import
from offscope.model.types import (
    Composite,
    DataMember,
    Function,
    Pointer,
    Scalar,
    TypeTable,
    Uses,
    Void,
)
from tests.support.host_records import uses
from tests.support.records import so
from tests.support.verdicts import briefly, rows, verify

INT, DOUBLE, POINT, POINTER, SIGNATURE = 1, 2, 3, 4, 5


def table(result=INT, members=("x", "y"), **fields):
    """Of `result f(struct point *)`, whose struct has these members of type int."""
    laid_out = tuple(DataMember(name, INT, 32 * n) for n, name in enumerate(members))
    types = (
        Void(),
        Scalar("int", 4, "signed"),
        Scalar("double", 8, "float"),
        Composite("struct", "point", 4 * len(members), "k.h", laid_out),
        Pointer(POINT),
        Function(result, (POINTER,)),
    )
    return TypeTable(types=types, **fields)


def library(**changes):
    return so("f", types=table(exports={"f": SIGNATURE}, **changes))


CALLER = uses(Import("f"), types=table(uses=Uses({"f": SIGNATURE}, (POINT,))))

TYPES = {
    "equal types": (library(), library(), ""),
    "another result": (library(), library(result=DOUBLE), "export.signature breaking"),
    "members swapped": (library(), library(members=("y", "x")), "type.changed breaking"),
    "a module that was built with the library's types": (None, [library(), CALLER], ""),
    "a module that was built with other types": (
        None,
        [library(members=("y", "x")), CALLER],
        "consumer.mismatch breaking",
    ),
}


@rows(TYPES)
def test_types(row):
    verify(row, "export.signature", "type.changed", "consumer.mismatch", words=briefly)
