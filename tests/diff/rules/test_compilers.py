"""Lists of compilers."""

from offscope.model import Compiler
from tests.support.records import compilers
from tests.support.verdicts import briefly, cut, rows, verify

COMPILERS = {
    "a compiler id went": (compilers("a", "b"), compilers("a"), "compiler.link-broken breaking"),
    "it has an alias": (
        compilers("a"),
        compilers(Compiler("b", ("a",))),
        "compiler.renamed info; compiler.changed info",
    ),
    "a compiler came": (compilers("a"), compilers("a", "b"), "compiler.added info"),
    "a list that is a layer": (compilers("a", "b"), compilers("a", gaps=cut("compilers")), "gap"),
}


@rows(COMPILERS)
def test_compilers(row):
    verify(row, words=briefly)
