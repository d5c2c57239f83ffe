"""Whole files: their presence, identity and dependencies."""

import re
from collections.abc import Iterator

from offscope.diff.analysis import Analysis, Pair
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.model import File
from offscope.names.paths import library_stem, without_tags, without_version
from offscope.names.text import natural

_MINOR = re.compile(r"(?<=\d)(?:\.\d+)+$")
_VERSION = re.compile(r"(.*?)_(\d[\d.]*)")


def _kind(file: File) -> str:
    if file.facts.type in ("shared library", "static library", "import library"):
        return "library"
    return "device code file" if file.images else "other file"


@rule(
    "file.removed",
    "breaking",
    "A file is gone",
    "Whatever links to or loads a library by this name will not find it. For a file that holds "
    "neither a library nor device code, this is only information.",
    "Ship it again, or accept the removal in the policy file.",
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    if not analysis.new.whole or (analysis.new.single and not analysis.new.files[0].whole("file")):
        return
    now = {path: file for file in analysis.new.files for path in (file.path, *file.links)}
    survivors = [pair.old for pair in analysis.pairs if pair.both]
    for pair in analysis.pairs:
        old = pair.old
        if pair.both and not analysis.new.single:
            yield from _lost_links(pair, now)
        elif not pair.new.path and old.whole("file") and old.format not in ("package", "directory"):
            kind = _kind(old)
            if kind != "other file" and (
                old.path in now or any(_copies(old, s) for s in survivors)
            ):
                kind = "second name"
            minor = kind in ("other file", "second name")
            cause = Cause(kind, "removed", severity="info" if minor else None)
            yield Hit(cause, Change(old.path, old.path, old.format, None))


def _copies(one: File, other: File) -> bool:
    """A wheel holds a library again where a package has a link to it."""
    same_place = without_version(one.path) == without_version(other.path)
    return same_place and one.facts == other.facts and one.exports == other.exports


def _lost_links(pair: Pair, now: dict[str, File]) -> Iterator[Hit]:
    kept = {without_version(link) for link in pair.new.links}
    for link in pair.old.links:
        name = link.rpartition("/")[2]
        if link in now and now[link].path != pair.new.path:
            cause = Cause("link", "now leading to another file", severity="warning")
            yield Hit(cause, Change(pair.path, link, pair.old.path, now[link].path))
        elif name == pair.old.facts.soname == pair.new.facts.soname:
            # The loader opens the library by this name.
            if not any(path.rpartition("/")[2] == name for path in now):
                yield Hit(Cause("SONAME link", "removed"), Change(pair.path, link, "link", None))
        elif link not in now and (
            name == without_version(name) or without_version(link) not in kept
        ):
            yield Hit(
                Cause("link", "removed", severity="info"), Change(pair.path, link, "link", None)
            )


def _renamed(pair: Pair) -> bool:
    """Whether consumers that load it by its file name would not find it."""
    old, new = pair.old, pair.new
    if old.facts.type != "shared library" or old.format != new.format or old.facts.soname:
        return False
    names = [
        {
            _MINOR.sub("", without_tags(path.rpartition("/")[2]).lower())
            for path in (f.path, *f.links)
        }
        for f in (old, new)
    ]
    return names[0].isdisjoint(names[1]) and old.facts.dll_name == new.facts.dll_name


@rule(
    "file.identity",
    "breaking",
    "The SONAME, DLL name, machine or type changed",
    "Consumers ask for a library by this name and for this machine, so every one of them breaks "
    "whatever the exports are. A new file name is a warning where nothing else names the library.",
    "Rebuild the consumers. If the change was not meant, restore the old name.",
)
def identity(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        if pair.both and pair.why != "given together" and _renamed(pair):
            was_called, called = pair.old.name, pair.new.name
            cause = Cause(before=f"file name {was_called} -> {called}", severity="warning")
            yield Hit(cause, Change(pair.path, "file name", was_called, called))
    for pair in analysis.changed:
        old, new = pair.old.facts, pair.new.facts
        if not pair.hosts:
            continue
        fields: list[tuple[str, str | None, str | None]] = []
        if old.machine and new.machine:
            fields.append(("machine", old.machine, new.machine))
        if old.type == "shared library" and new.type != "import library":
            fields.append(("type", old.type, new.type))
        if old.type == new.type and pair.old.format == pair.new.format:
            fields.append(("SONAME", old.soname, new.soname))
        if old.dll_name and new.dll_name and old.dll_name.lower() != new.dll_name.lower():
            fields.append(("DLL name", old.dll_name, new.dll_name))
        for what, was, now in fields:
            if was == now:
                continue
            # A repair tool renames a bundled library along with all that uses it.
            private = what != "machine" and was and now and without_tags(was) == without_tags(now)
            harmless = private or was is None or (was, now) == ("arm64", "arm64x")
            cause = Cause(
                before=f"{what} {was or 'none'} -> {now or 'none'}",
                severity="info" if harmless else None,
            )
            yield Hit(cause, Change(pair.path, what, was, now))


def _floors(file: File) -> dict[str, str]:
    """The highest needed version of each family, such as `GLIBC_2.34`."""
    versions = sorted({item.version for item in file.imports if item.version}, key=natural)
    return {found[1]: version for version in versions if (found := _VERSION.fullmatch(version))}


@rule(
    "dependency.changed",
    "warning",
    "The libraries that it needs changed",
    "A new dependency, or a higher version floor such as GLIBC_2.34, must be there on every "
    "machine that runs it. Between platforms the libraries are not compared.",
    "Declare it in the package's requirements, or build against an older system.",
)
def dependency(analysis: Analysis) -> Iterator[Hit]:
    needs = Cause("dependency", "new or newer")
    dropped = Cause("dependency", "dropped or older", severity="info")
    for pair in analysis.changed:
        old, new = pair.old, pair.new
        if not (pair.hosts and old.whole("imports") and new.whole("imports")):
            continue
        if old.format != new.format:
            if old.needed and new.needed:
                cause = Cause(
                    before="another platform, so other libraries are needed", severity="info"
                )
                yield Hit(cause, Change(pair.path, "platform", old.format, new.format))
            continue
        fold = str.lower if old.format == "pe" else str
        before, after = ({without_tags(fold(name)): name for name in f.needed} for f in (old, new))
        gone = [name for key, name in sorted(before.items()) if key not in after]
        for name in [name for key, name in sorted(after.items()) if key not in before]:
            was = next((other for other in gone if library_stem(other) == library_stem(name)), None)
            gone = [other for other in gone if other != was]
            yield Hit(needs, Change(pair.path, name, was, name))
        yield from (Hit(dropped, Change(pair.path, name, name, None)) for name in gone)
        # Absolute entries follow the build folder; these say where the libraries of a package are.
        was_path, path = (
            {e for e in (f.facts.runpath or "").split(":") if "ORIGIN" in e} for f in (old, new)
        )
        for entry in sorted(was_path - path):
            yield Hit(
                Cause("search path", "dropped from RUNPATH"), Change(pair.path, entry, entry, None)
            )
        floors = _floors(old)
        for family, now in _floors(new).items():
            if (was := floors.get(family)) != now:
                higher = was is None or natural(now) > natural(was)
                yield Hit(needs if higher else dropped, Change(pair.path, now, was, now))


@rule(
    "file.added",
    "info",
    "A file is new",
    "It has no counterpart in the old build, so what is in it was not compared.",
    "Check that it was meant to ship.",
)
def added(analysis: Analysis) -> Iterator[Hit]:
    old = analysis.old
    if old and old.whole and not (old.single and not old.files[0].whole("file")):
        for pair in analysis.pairs:
            if (
                not pair.old.path
                and pair.new.whole("file")
                and pair.new.format not in ("package", "directory")
            ):
                yield Hit(
                    Cause(_kind(pair.new), "added"),
                    Change(pair.path, pair.path, None, pair.new.format),
                )


@rule(
    "file.changed",
    "info",
    "A file that is not a binary changed, or a binary moved",
    "Files that are not binaries are compared by their hash alone. A binary in another folder may "
    "no longer be found.",
    "Use a text diff to see how.",
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        if pair.old.opaque and pair.new.opaque and pair.old.sha256 != pair.new.sha256:
            change = Change(pair.path, pair.path, pair.old.sha256, pair.new.sha256)
            yield Hit(Cause("other file", "changed"), change)
        elif pair.both and not (
            pair.new.opaque or analysis.new.single or (analysis.old and analysis.old.single)
        ):
            was, now = (
                without_version(file.path).rpartition("/")[0] for file in (pair.old, pair.new)
            )
            if was != now:
                yield Hit(
                    Cause("binary", "moved"), Change(pair.path, pair.path, pair.old.path, pair.path)
                )
