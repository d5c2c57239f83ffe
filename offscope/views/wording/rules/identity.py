"""What a file is, and what it is called."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Hit
from offscope.diff.rules.identity import IdentityChanged, InternalNameChanged, OldSonameKept
from offscope.names.paths import without_tags
from offscope.views.wording import folds, lines
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import Look, Phrase
from offscope.views.wording.rules.exports import FILE_ROLES


def _old_and_new(hits: Sequence[Hit], width: int) -> list[str]:
    names = [" -> ".join(without_tags(name or "none") for name in (h.old, h.new)) for h in hits]
    return [fitted(names, width)]


def phrase(cause: Cause) -> Phrase:
    match cause:
        case IdentityChanged(fact, old, new):
            look = Look(folds.only_detail, lines.usual)
            return Phrase(
                look, before=f"the {fact} changed from {old or 'none'} to {new or 'none'}"
            )
        case OldSonameKept(old, new):
            return Phrase(
                Look(folds.only_detail, lines.usual),
                before=f"the SONAME changed from {old} to {new or 'none'}, but the old name is still a file",
                remedy="Programs that are linked from now on ask for another name. If that was not "
                "meant, restore the SONAME.",
            )
        case InternalNameChanged(role):
            look = Look(_old_and_new, lines.usual, names_files=True)
            return Phrase(look, before=f"a {FILE_ROLES[role]} has another name")
    raise AssertionError(cause)
