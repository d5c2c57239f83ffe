"""What a comparison could not cover. A gap decides the exit status; a note does not."""

from collections.abc import Iterator, Sequence

from offscope.answers.linking import is_link_input
from offscope.answers.types.coverage import has_interface
from offscope.answers.unlinked import is_unlinked
from offscope.diff.changes import Changes
from offscope.diff.notes import Remark, Topic
from offscope.diff.result import Unread
from offscope.diff.tables.files import Pair
from offscope.model import Build, File, Recorded
from offscope.names.paths import package_root
from offscope.sides import Side
from offscope.snapshot.upgrade import Skipped


def in_build(build: Build, side: Side) -> Iterator[Unread]:
    for file in (*build.files, *build.logs):
        for gap in file.gaps:
            yield Unread(side.value, file.path, gap.part, gap.reason, gap.detail)


def in_comparison(changes: Changes, skipped: Skipped) -> Iterator[Unread]:
    if changes.unlinked.paths and not changes.unlinked.modules:
        why = "the new build has no shared library that could supply its names"
        yield Unread("consumer", min(changes.unlinked.paths), "imports", "unrecognised", why)
    for pair in changes.pairs:
        if pair.both and pair.path not in skipped.files:
            yield from _mismatch(pair)
    if changes.logged_links:
        yield from _link_gaps(changes)


def remarks(installations: Sequence[Changes], skipped: Skipped) -> Iterator[Remark]:
    builds = (side.build for changes in installations for side in changes.sides)
    same_links = {
        file.path
        for changes in installations
        for pair in changes.pairs
        if pair.old.format == "link" and pair.old.sha256 == pair.new.sha256
        for file in (pair.old, pair.new)
        if package_root(file.path)
    }
    for file in (file for build in builds for file in (*build.files, *build.logs)):
        # The packages of a set link into each other, which is no news while the link stays.
        if file.path not in same_links:
            yield from (Remark(Topic.FROM_READER, file.path, (note,)) for note in file.notes)
    yield from (Remark(Topic.IMAGES_SKIPPED, path, count=count) for path, count in skipped.images)
    yield from (Remark(Topic.ONLY_HASHED, path) for path in skipped.files)
    yield from (Remark(Topic.MEMBERS_SKIPPED, path) for path in skipped.archives)
    for changes in installations:
        for pair in changes.pairs:
            old, new = pair.old, pair.new
            if old.images and new.images and bool(old.facts.type) != bool(new.facts.type):
                yield Remark(Topic.NO_HOST_CODE, pair.path)
            if _lacks_recorded_types(pair, changes.new.build):
                yield Remark(Topic.TYPES_SKIPPED)
        if Recorded.CODE in skipped.facts and any(t.shared for _, t in changes.device_tables()):
            yield Remark(Topic.CODE_SKIPPED)
        if Recorded.LAUNCH in skipped.facts and any(t.shared for _, t in changes.device_tables()):
            yield Remark(Topic.PARAMETERS_SKIPPED)
        are_read = all(side.build.readable for side in changes.sides)
        if changes.old and are_read and bool(changes.logs.old) != bool(changes.logs.new):
            yield Remark(Topic.ONE_LOG, names=(Side.OLD if changes.logs.old else Side.NEW,))


def _lacks_recorded_types(pair: Pair, new_build: Build) -> bool:
    """A library's types are always read, so only a snapshot can lack them. Those of a program or an
    extension are read only on a side where it uses a library that has types."""
    sides = (pair.old, pair.new), (pair.new, pair.old)
    lacks = any(one.types and other.has_dwarf and not other.types for one, other in sides)
    return lacks and has_interface(pair.new, new_build)


def in_consumer(build: Build) -> Iterator[Unread]:
    for file in build.files:
        label = build.path if build.single else file.path
        for gap in file.gaps:
            if gap.part in ("file", "members", "sections", "imports", "types"):
                yield Unread("consumer", label, gap.part, gap.reason, gap.detail)
    if not any(f.is_module or is_unlinked(f) or not f.whole("imports") for f in build.files):
        why = "it holds no library, program or object whose imports could be checked"
        yield Unread("consumer", build.path, "imports", "unrecognised", why)


def in_companion(build: Build) -> Iterator[Unread]:
    for file in build.files:
        label = build.path if build.single else f"{build.path.rstrip('/')}: {file.path}"
        for gap in file.gaps_in("exports"):
            yield Unread("with", label, gap.part, gap.reason, gap.detail)


def in_link_input(build: Build) -> Iterator[Unread]:
    for file in build.files:
        label = build.path if build.single else f"{build.path.rstrip('/')}/{file.path}"
        for gap in file.gaps:
            if gap.part in ("file", "members", "exports"):
                yield Unread("link input", label, gap.part, gap.reason, gap.detail)
    if not any(is_link_input(file) or file.gaps for file in build.files):
        why = "it was given as a link input, but holds no object or archive"
        yield Unread("link input", build.path, "exports", "unrecognised", why)


def _contents(file: File) -> set[str]:
    if file.opaque:
        return set()
    found = {file.format}
    if file.format not in ("log", "compiler-list"):
        found.add("code")
    if file.format == "log" or file.option_sets:
        found.add("options")
    return found


def _mismatch(pair: Pair) -> Iterator[Unread]:
    """Two files of one name that have nothing to compare."""
    old, new = pair.old, pair.new
    if not old.whole("file") or not new.whole("file") or (old.opaque and new.opaque):
        return
    if pair.log_emptied:
        return
    one_host = bool(old.facts.type) != bool(new.facts.type)
    no_device_code = not (old.images and new.images) and "log" not in (old.format, new.format)
    if (one_host and no_device_code) or not _contents(old) & _contents(new):
        side = Side.OLD if old.opaque or (one_host and new.facts.type) else Side.NEW
        why = f"the old file is {_described(old)} and the new one {_described(new)}: nothing to compare"
        yield Unread(side.value, side.of(old, new).path, "file", "unrecognised", why)


def _described(file: File) -> str:
    known = {"other": "not a binary", "special": "not a regular file"}
    return known.get(file.format, f"`{file.format}`")


def _link_gaps(changes: Changes) -> Iterator[Unread]:
    from offscope.diff.tables.options import hidden_links

    for table, (side, log) in hidden_links(changes.logged_links).items():
        why = (
            f"it shows only the wrapper's line, so whether {table.scope} was linked is unknown. "
            "To capture a usable log, add -v to the link flags and keep stderr"
        )
        yield Unread(side.value, log, "options", "unknown", why)
    for table in changes.logged_links:
        if (unsure := table.split_unknown) and (link := unsure.of(table.old, table.new)):
            why = (
                f"the split mode of {table.scope} is unknown: release {link.first.compiler} was "
                "given no -split, which means none up to 2025.3 and auto in later intel/llvm"
            )
            yield Unread(unsure.value, link.log, "options", "unknown", why)
