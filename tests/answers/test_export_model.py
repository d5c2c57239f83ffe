"""How a library chooses its exports, and when that changed."""

from msgspec.structs import replace

from offscope.model import Export
from tests.support.host_records import MODEL_CHANGED, numbered
from tests.support.records import coff, function, pe, so
from tests.support.verdicts import briefly, rows, verify

OWN_FAMILY = ["own_a", "own_b", "own_c"]
LARGE_API = [f"cl_{letter}" for letter in "abcdefghijklmnop"]
PUBLIC_NAMES = [f"cl_{letter}" for letter in "abcdefghijklm"]


def chosen(*names, **fields):
    """A DLL whose ordinals follow its names, and the same with ordinals from 101."""
    exports = [Export(n, kind="data" if n.endswith("_v") else "function") for n in names]
    return (
        pe(*(replace(export, ordinal=n) for n, export in enumerate(exports, first)), **fields)
        for first in (1, 101)
    )


FAMILIES = {
    "another linker": (pe("f", linker="GNU ld"), pe("f", linker="lld"), "export.model info"),
    "a family of three went": (
        so("cl_a", *OWN_FAMILY),
        so("cl_a"),
        "export.removed breaking; export.model info",
    ),
    "a family of two is no model": (
        so("cl_a", *OWN_FAMILY[:2]),
        so("cl_a"),
        "export.removed breaking",
    ),
    "nor a small share": (so(*LARGE_API, *OWN_FAMILY), so(*LARGE_API), "export.removed breaking"),
    "unless the linker changed": (
        so(*LARGE_API, *OWN_FAMILY, linker="GNU ld"),
        so(*LARGE_API, linker="lld"),
        "export.removed breaking; export.model info",
    ),
    "nor one name for another": (
        so("cl_a", *OWN_FAMILY),
        so("cl_a", "cl_b"),
        "export.removed breaking; export.added info",
    ),
    "nor the loss of all": (so(*OWN_FAMILY), so(), "export.removed breaking"),
    "one family came, which is new API": (so("cl_a"), so("cl_a", *OWN_FAMILY), "export.added info"),
    "several families came": (
        so("cl_a"),
        so("cl_a", *OWN_FAMILY, "aux_a"),
        "export.added info; export.model info",
    ),
    "instances come and go under any model": (
        so(
            "cl_a", *(function(f"_ZNSt6vectorIiE{n}Ev", binding="weak") for n in ("1a", "1b", "1c"))
        ),
        so("cl_a"),
        "export.removed-weak warning",
    ),
}


@rows(FAMILIES)
def test_families(row):
    verify(row, words=briefly)


MODELS = {
    "a quarter went": (so(*PUBLIC_NAMES[:12], *OWN_FAMILY), so(*PUBLIC_NAMES[:12]), MODEL_CHANGED),
    "less, with another linker": (
        so(*PUBLIC_NAMES, *OWN_FAMILY, linker="GNU ld"),
        so(*PUBLIC_NAMES, linker="lld"),
        f"{MODEL_CHANGED}; export.model info linker",
    ),
    "an archive has no model": (coff("cl_a", *OWN_FAMILY), coff("cl_a"), ""),
    "nor has an empty table": (numbered(f=5), pe(), ""),
    "platforms are not compared": (so("f", linker="lld"), pe("f", linker="Microsoft"), ""),
    "MSVC's exports are marked": (*chosen("a_f", "b_f", "c_f", linker="Microsoft"), MODEL_CHANGED),
    "its names show it too": (*chosen("?f@@YAXXZ", "a_f", "b_f", "c_f"), MODEL_CHANGED),
    "so do few families": (*chosen("a_f", "b_f"), MODEL_CHANGED),
    "variables and several families are auto-export": (
        *chosen("a_v", "b_v", "c_v", linker="GNU ld"),
        MODEL_CHANGED,
    ),
    "several families alone show nothing": (*chosen("a_f", "b_f", "c_f", linker="GNU ld"), ""),
}


@rows(MODELS)
def test_models(row):
    verify(row, "export.model")
