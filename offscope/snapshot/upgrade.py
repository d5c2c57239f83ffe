"""Makes an older snapshot comparable with a build that was read later, in one step.

What a snapshot's writer could not see must not look like a change. So it is either taken to be as it
is on the other side, or is left out of that side too.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from offscope.model import LOAD_FACTS, Build, File, Gap, Recorded
from offscope.snapshot.older_kernels import without_launch_facts
from offscope.snapshot.platform_facts import with_platform_facts

# The first release could not open an entry that was packed with --concat, and gave it this target.
_UNOPENED = "kind256_0"
_MACH_O = "the snapshot was written before offscope could read Mach-O. Take a new snapshot."

Counterparts = Callable[[Build, Build], Iterable[tuple[File, File]]]
"""Gives the files of an old and a new build that stand for each other."""


class Skipped(NamedTuple):
    """What could not be compared, for the report to say."""

    facts: frozenset[Recorded] = frozenset()  # that a side lacks
    images: tuple[tuple[str, int], ...] = ()  # how many of each file
    files: tuple[str, ...] = ()  # of which a side has only the hash
    archives: tuple[str, ...] = ()  # whose members that are not code were not recorded


class Upgraded(NamedTuple):
    old: Build | None
    new: Build
    skipped: Skipped = Skipped()


def upgraded(old: Build | None, new: Build, counterparts: Counterparts) -> Upgraded:
    """Two builds that the same release read come back as they are."""
    sides = [build for build in (old, new) if build]
    lacking = frozenset(fact for fact in Recorded if any(fact not in b.records for b in sides))
    if not lacking and len({build.formats for build in sides}) == 1:
        return Upgraded(old, new)
    if not old:
        return Upgraded(None, _with_load_facts(_with_plain_gaps(new), {}, None), Skipped(lacking))

    pairs = list(counterparts(old, new))
    hashed = [(was, now) for was, now in pairs if _only_hashed(was, now, old, new)]
    hashed += [(was, now) for was, now in pairs if _only_hashed(now, was, new, old)]
    archives = []
    if Recorded.OTHER_MEMBERS in lacking:
        archives = [now.path for was, now in pairs if was.other_members or now.other_members]

    images: dict[str, int] = {}
    before = _levelled(old, new, lacking, images)
    after = _levelled(new, old, lacking, images)
    before = _with_load_facts(before, {was.path: now for was, now in pairs}, after)
    after = _with_load_facts(after, {now.path: was for was, now in pairs}, before)
    before = with_platform_facts(before, {was.path: now for was, now in pairs})
    after = with_platform_facts(after, {now.path: was for was, now in pairs})
    files = tuple(now.path for _, now in hashed)
    return Upgraded(before, after, Skipped(lacking, tuple(images.items()), files, tuple(archives)))


def _only_hashed(file: File, other: File, build: Build, other_build: Build) -> bool:
    """Whether a snapshot has only a file's hash because its writer did not know the format."""
    unknown = set(other_build.formats) - set(build.formats) if build.formats else set()
    return file.format == "other" and other.format in unknown


def _with_plain_gaps(build: Build) -> Build:
    """The first release listed Mach-O among its formats, though it only recognised it."""

    def mended(file: File) -> File:
        if file.format != "mach-o":
            return file
        return replace(file, gaps=tuple(Gap(gap.part, gap.reason, _MACH_O) for gap in file.gaps))

    return build if build.records else replace(build, files=tuple(map(mended, build.files)))


def _levelled(
    build: Build, other: Build, lacking: frozenset[Recorded], skipped: dict[str, int]
) -> Build:
    """Without what the writer of the other side could not see. `skipped` counts the images."""
    unknown_formats = set(build.formats) - set(other.formats or build.formats)
    unopened = any(image.target == _UNOPENED for file in other.files for image in file.images)
    files = []
    for file in _with_plain_gaps(build).files:
        images = [image for image in file.images if image.container not in unknown_formats]
        if unopened:
            images = [image for image in images if image.wrapping != "concat"]
        if len(images) < len(file.images):
            skipped[file.path] = len(file.images) - len(images)
        if Recorded.RUNNING in lacking:
            images = [replace(i, unit=None, wrapping=None) for i in images if i.target != _UNOPENED]
            file = replace(file, unread_code={})
        if Recorded.LAUNCH in lacking:
            images = list(map(without_launch_facts, images))
        if Recorded.OTHER_MEMBERS in lacking:
            file = replace(file, other_members={})
        files.append(replace(file, images=tuple(images)))
    return replace(build, files=tuple(files))


def _with_load_facts(build: Build, counterparts: dict[str, File], lender: Build | None) -> Build:
    """Where a snapshot lacks these, they are taken to be as they are on the other side."""
    if Recorded.LOADING in build.records:
        return build

    def completed(file: File) -> File:
        if not file.is_module:
            return file
        other = counterparts.get(file.path, File(path="", format=""))
        facts = {name: getattr(other.facts, name) for name in LOAD_FACTS}
        # With nothing to go by, a search path is taken to reach as far as it can.
        facts["runpath_inherited"] |= bool(file.facts.runpath and not other.facts.runpath)
        return replace(
            file, facts=replace(file.facts, **facts), needed_versions=other.needed_versions
        )

    files = tuple(map(completed, build.files))
    return replace(build, files=files, packages=lender.packages if lender else ())
