"""Which package of the new release stands for which of the old. Their names alone decide."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from offscope.diff.matching import match
from offscope.names.text import natural
from offscope.platforms.packages import Audience, PackageName, package_name, users_of

Names = Mapping[str, PackageName]
"""The packages of a set, by path."""


class PackagePair(NamedTuple):
    """Two packages that are compared, or one that went or came. Each is a path in its set."""

    old: str | None
    new: str | None
    unserved: tuple[Audience, ...] = ()  # of one that went: its users for whom there is no new one


def pair_packages(old: Names, new: Names) -> list[PackagePair]:
    """A package may be in several pairs, since abi3 or universal2 replaces several, or the reverse.

    One that only some of its users lose is both compared and gone.
    """
    old = _under_the_new_name(old, new)
    names = {**old, **new}

    def tags(root: str) -> tuple[str, str]:
        return names[root].project, names[root].variant

    # Two wheels for the same users differ in their floors, so the lowest meets the lowest.
    olds, news = (sorted(side, key=natural) for side in (old, new))
    pairs, gone, fresh = match(
        [(root, old[root]) for root in olds],
        [(root, new[root]) for root in news],
        lambda item: (item[1].project, item[1].variant),
        lambda item: (item[1].project, item[1].audiences),
    )
    found = [PackagePair(was, now) for (was, _), (now, _) in pairs]
    unpaired = [root for root, _ in fresh]
    for was, name in gone:
        heirs = [now for now in news if new[now].project == name.project and new[now].fits(name)]
        found += [PackagePair(was, now) for now in _successors(name, heirs, unpaired, new)]
        if any(new[now].serves_users_of(name) for now in heirs):
            continue
        users = users_of(name, names.values()) if heirs else sorted(name.audiences)
        if unserved := [own for own in users if not any(new[now].serves(own) for now in heirs)]:
            found.append(PackagePair(was, None, tuple(unserved)))
    compared = {pair.new for pair in found}
    # A folder may hold two versions, and neither must pass for new and so escape the comparison.
    by_tags = {(name.project, name.variant): root for root, name in old.items()}
    found += [PackagePair(by_tags.get(tags(now)), now) for now in news if now not in compared]
    return sorted(found, key=lambda pair: _order(names[pair.new or pair.old or ""], pair))


def _order(name: PackageName, pair: PackagePair) -> tuple[object, ...]:
    return name.project, natural(name.variant), pair.new or "", pair.old or ""


def _successors(name: PackageName, heirs: list[str], unpaired: list[str], new: Names) -> list[str]:
    """The one that serves all its users, or else the new ones that each serve some."""
    fresh = [root for root in heirs if root in unpaired]
    whole = [root for root in heirs if new[root].serves_users_of(name)]
    fresh_and_whole = [root for root in fresh if root in whole]
    return fresh_and_whole[:1] or fresh or whole[:1]


def _under_the_new_name(old: Names, new: Names) -> Names:
    """Two releases of one project each were given to be compared, as k-cu12 with k-cu13."""
    before, after = ({name.project for name in side.values()} for side in (old, new))
    if not len(before) == len(after) == 1:
        return old
    project = after.pop()
    return {root: name._replace(project=project) for root, name in old.items()}


def names_of(paths: Iterable[str]) -> Names:
    return {path: name for path in paths if (name := package_name(path))}


def went_and_came(old: Iterable[str], new: Iterable[str]) -> tuple[list[str], list[str]]:
    pairs = pair_packages(names_of(old), names_of(new))
    went = [pair.old for pair in pairs if pair.old and not pair.new]
    return went, [pair.new for pair in pairs if pair.new and not pair.old]


def counterpart(lone: PackageName, among: Names, lone_is_old: bool) -> str | None:
    """The one package of a set that a lone package is compared with."""
    alone = {"lone": lone}
    if lone_is_old:
        pairs = [(pair.old, pair.new) for pair in pair_packages(alone, among)]
    else:
        pairs = [(pair.new, pair.old) for pair in pair_packages(among, alone)]
    found = [other for own, other in pairs if own and other]

    def distance(root: str) -> tuple[bool, bool]:
        return among[root].variant != lone.variant, among[root].audiences != lone.audiences

    return min(found, key=distance, default=None)
