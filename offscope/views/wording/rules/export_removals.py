"""Exports that went, or went to another version."""

from offscope.diff.rule import Cause, Detail
from offscope.diff.rules.export_removals import (
    ExportRemoved,
    NeededBy,
    OrdinalNamed,
    StringAbiFlipped,
    Users,
    VersionMoved,
    VtableHidden,
)
from offscope.names.text import listed
from offscope.views.wording import folds
from offscope.views.wording.look import Phrase
from offscope.views.wording.rules.exports import SYMBOLS, in_file, noun_for

_USERS = {
    Users.NO_CONSUMER: "removed that none of the consumers uses",
    Users.NONE_IN_BUILD: "removed that nothing in the build imports",
    Users.CONSUMERS: "removed that consumers use",
    Users.OLD_MODULES: "removed that modules of the old build import",
}
_REMEDIES = {
    "pe": "Export it again, or give the DLL a new name, or accept the removal in the policy file.",
    "mach-o": "Export it again, or change the install name, or accept the removal in the policy file.",
}


def phrase(cause: Cause) -> Phrase:
    match cause:
        case ExportRemoved(standing, users, file_format):
            after = _USERS.get(users) or f"removed{in_file(standing, 'from')}"
            return Phrase(
                SYMBOLS,
                noun_for(standing),
                after,
                remedy=_REMEDIES.get(file_format),
                apart="only on the left",
            )
        case StringAbiFlipped(standing):
            return Phrase(
                SYMBOLS,
                noun_for(standing),
                "mangled differently, because _GLIBCXX_USE_CXX11_ABI changed",
                remedy="Set _GLIBCXX_USE_CXX11_ABI as it was, or raise the SONAME and rebuild every user.",
            )
        case OrdinalNamed():
            return Phrase(SYMBOLS, "ordinal-only export", "named now; imports by number still work")
        case VtableHidden():
            return Phrase(
                SYMBOLS,
                "symbol",
                "of vtables and type information hidden, though their classes are still exported",
                remedy='In a version script, `ns::*` does not match them: add "vtable for ns::*" and '
                '"typeinfo for ns::*".',
            )
        case VersionMoved(old, new):
            look = SYMBOLS._replace(fold=folds.only_detail)
            return Phrase(look, "export", f"moved from symbol version {old} to {new or 'none'}")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case NeededBy(Users.CONSUMERS, modules):
            return f"needed by {listed(modules)}"
        case NeededBy(_, modules):
            return f"needed by the old {listed(modules)}"
    raise AssertionError(found)
