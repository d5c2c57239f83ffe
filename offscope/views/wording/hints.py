"""Why a name is taken for the successor of another."""

from offscope.diff.tables.renames import Basis, Likeness
from offscope.names.text import counted

_PLAIN = {
    Basis.OTHER_VERSION: "in another version",
    Basis.DECORATED_OTHERWISE: "the same name, decorated differently",
    Basis.MANGLED_OTHERWISE: "the same name, mangled differently",
    Basis.NOW_C: "now a C name",
    Basis.NOW_CXX: "now a C++ name",
    Basis.OTHER_SIGNATURE: "signature changed",
    Basis.SIMILAR: "a similar name",
    Basis.EQUAL_CODE: "the code is equal",
}


def reason(likeness: Likeness | None) -> str:
    if not likeness:
        return ""
    if likeness.parameters:
        verb = "new" if likeness.basis is Basis.MORE_PARAMETERS else "lost"
        noun = "parameter" if len(likeness.parameters) == 1 else "parameters"
        return f"{verb} {noun} {', '.join(likeness.parameters)}"
    if likeness.basis is Basis.MOVED:
        return f"{kind(likeness)} explains {counted(likeness.count, 'name')}"
    return kind(likeness)


def kind(likeness: Likeness | None) -> str:
    """What many hints have in common."""
    if not likeness:
        return ""
    if likeness.parameters:
        return _PLAIN[Basis.OTHER_SIGNATURE]
    if likeness.basis in (Basis.MOVED, Basis.SUBSTITUTION):
        return f"{likeness.old or '(global)'} -> {likeness.new or '(global)'}"
    return _PLAIN[likeness.basis]
