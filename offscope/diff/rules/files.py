"""Whole files: their presence, identity and dependencies."""

import re
from collections.abc import Iterator

from offscope.diff.analysis import Analysis
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.model import File
from offscope.names.paths import library_stem, without_tags
from offscope.names.text import natural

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
    paths = {path for file in analysis.new.files for path in (file.path, *file.links)}
    paired = {(p.old.facts.soname, p.old.facts.machine) for p in analysis.pairs if p.both}
    for pair in analysis.pairs:
        old = pair.old
        if not pair.new.path and old.whole("file") and old.format not in ("package", "directory"):
            copy = old.path in paths or (
                old.facts.soname and (old.facts.soname, old.facts.machine) in paired
            )
            kind = "second name of a library" if copy else _kind(old)
            minor = copy or kind == "other file"
            cause = Cause(
                "other file" if minor else kind, "removed", severity="info" if minor else None
            )
            yield Hit(
                cause, Change(old.path, old.path, old.format, None, detail=kind if copy else None)
            )
        # The link that carries the SONAME is the one that the loader opens.
        name = pair.new.facts.soname
        if pair.both and name and name == old.facts.soname and not analysis.new.single:
            before = [link for link in old.links if link.rpartition("/")[2] == name]
            if before and not any(path.rpartition("/")[2] == name for path in paths):
                cause = Cause("SONAME link", "removed", severity="warning")
                yield Hit(cause, Change(pair.path, before[0], "link", None))


@rule(
    "file.identity",
    "breaking",
    "The SONAME, DLL name or machine changed",
    "Consumers ask for a library by this name and for this machine, so every one of them breaks "
    "whatever the exports are.",
    "Rebuild the consumers. If the change was not meant, restore the old name.",
)
def identity(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.changed:
        old, new = pair.old.facts, pair.new.facts
        if not pair.hosts:
            continue
        fields: list[tuple[str, str | None, str | None]] = []
        if old.machine and new.machine:
            fields.append(("machine", old.machine, new.machine))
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
    "machine that runs it.",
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
    "A file that is not a binary changed",
    "Such files are compared by their hash alone.",
    "Use a text diff to see how.",
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        if pair.old.opaque and pair.new.opaque and pair.old.sha256 != pair.new.sha256:
            change = Change(pair.path, pair.path, pair.old.sha256, pair.new.sha256)
            yield Hit(Cause("other file", "changed"), change)
