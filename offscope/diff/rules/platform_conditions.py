"""The conditions that dyld, a CPU or Visual C++'s runtime sets. They belong to `load.condition`."""

from collections.abc import Iterator

from offscope.answers.hazards import Hazard, Trait
from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank

# Some distributions build everything for this level, and all the CPUs that they run on have it.
_COMMON_LEVEL = "x86-64-v2"


class HasTrait(Cause, frozen=True):
    trait: Trait
    is_certain: bool

    @property
    def severity(self) -> Severity | None:
        # Microsoft asks for a runtime as new as the toolset, but many wheels work with an older one.
        if self.trait is Trait.OLD_RUNTIME:
            return "info"
        return "breaking" if self.is_certain else None

    @property
    def may_stop_a_module(self) -> bool:
        return self.trait not in (Trait.OLD_RUNTIME, Trait.FAST_MATH)

    @property
    def rank(self) -> Rank:
        return Rank.LEADING if self.is_certain else Rank.USUAL


class HazardSeen(Detail, frozen=True):
    hazard: Hazard


def hits(changes: Changes) -> Iterator[Hit]:
    """One for each module and trait that is new, or that got worse."""
    known: dict[tuple[str | None, Trait], tuple[bool, str]] = {}
    if changes.old:
        for found in sorted(changes.old.hazards, key=_gravity):
            known[changes.new_paths.get(found.module.file.path), found.trait] = _gravity(found)
    worst = {
        (found.module.file.path, found.trait): found
        for found in sorted(changes.new.hazards, key=_gravity)
    }
    for (path, trait), found in worst.items():
        if (path, trait) in known and known[path, trait] >= _gravity(found):
            continue
        if found.name == _COMMON_LEVEL and not (changes.old or found.module.in_wheel):
            continue
        cause = HasTrait(trait, found.certain)
        yield Hit(cause, path, trait.value, new=found.name or trait.value, detail=HazardSeen(found))


def _gravity(found: Hazard) -> tuple[bool, str]:
    return found.certain, found.name if found.trait is Trait.CPU_LEVEL else ""
