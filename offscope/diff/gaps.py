"""What a comparison could not cover. A gap decides the exit status; a note does not."""

from collections.abc import Iterator

from offscope.answers.linking import link_input_gaps
from offscope.answers.unlinked import is_unlinked
from offscope.diff.analysis import Analysis
from offscope.diff.result import Unread
from offscope.diff.tables.files import Pair
from offscope.diff.tables.options import LinkTable
from offscope.grouping import grouped
from offscope.model import Build, File, Recorded
from offscope.names.paths import short_file
from offscope.names.text import counted, listed
from offscope.sides import Side

_RETAKE = "Take a new snapshot."


def gaps(analysis: Analysis) -> Iterator[Unread]:
    for side in Side:
        build = side.of(analysis.old, analysis.new)
        for file in (*build.files, *build.logs) if build else ():
            for gap in file.gaps:
                detail = gap.detail
                # The first release listed Mach-O among its formats, though it only recognised it.
                if file.format == "mach-o" and build and not build.records:
                    detail = (
                        f"the snapshot was written before offscope could read Mach-O. {_RETAKE}"
                    )
                yield Unread(side.value, file.path, gap.part, gap.reason, detail)
    for build in analysis.consumer_builds:
        yield from _consumer_gaps(build)
    for build in analysis.link_input_builds:
        yield from link_input_gaps(build)
    if analysis.unlinked.paths and not analysis.unlinked.modules:
        why = "the new build has no shared library that could supply its names"
        yield Unread("consumer", min(analysis.unlinked.paths), "imports", "unrecognised", why)
    for pair in analysis.pairs:
        if pair.both and not _newly_readable(pair, analysis):
            yield from _mismatch(pair)
    yield from _link_gaps(analysis)


def notes(analysis: Analysis) -> Iterator[str]:
    for build in analysis.builds:
        for file in (*build.files, *build.logs):
            yield from (f"{file.path}: {note}" for note in file.notes)
    for path, count in analysis.skipped_images.items():
        yield (
            f"{path}: {counted(count, 'image')} were not compared, because the snapshot was "
            f"written before their format could be read. {_RETAKE}"
        )
    for pair in analysis.pairs:
        old, new = pair.old, pair.new
        if pair.both and _newly_readable(pair, analysis):
            yield f"{pair.path} was not compared: the snapshot has only its hash. {_RETAKE}"
        if old.images and new.images and bool(old.facts.type) != bool(new.facts.type):
            yield f"{pair.path}: only device code was compared; one side has no host code"
        has_others = old.other_members or new.other_members
        if pair.both and has_others and not analysis.recorded(Recorded.OTHER_MEMBERS):
            yield f"{pair.path}: members that are not code were not compared. {_RETAKE}"
    if not analysis.recorded(Recorded.CODE) and any(t.shared for _, t in analysis.device_tables()):
        yield f"The kernels' code was not compared: the snapshot has no digests of it. {_RETAKE}"
    if analysis.old and bool(analysis.logs.old) != bool(analysis.logs.new):
        side = Side.OLD if analysis.logs.old else Side.NEW
        yield f"Only the {side} build has a build log, so only what the binaries prove was compared."


def unexplained(pairs: list[Pair], explained: set[str]) -> Iterator[str]:
    """A note for the binaries whose bytes differ although no finding names them."""
    differing = (pair for pair in pairs if pair.old.differs_from(pair.new))
    if names := [short_file(pair.path) for pair in differing if pair.path not in explained]:
        yield f"{listed(names, 1)}: the bytes differ, in parts that are not compared, such as host code."


def _consumer_gaps(build: Build) -> Iterator[Unread]:
    for file in build.files:
        label = build.path if build.single else file.path
        for gap in file.gaps:
            if gap.part in ("file", "members", "sections", "imports"):
                yield Unread("consumer", label, gap.part, gap.reason, gap.detail)
    if not any(f.is_module or is_unlinked(f) or not f.whole("imports") for f in build.files):
        why = "it holds no library, program or object whose imports could be checked"
        yield Unread("consumer", build.path, "imports", "unrecognised", why)


def _newly_readable(pair: Pair, analysis: Analysis) -> bool:
    """Whether a snapshot has only a file's hash because its writer did not know the format."""
    if pair.old.format == pair.new.format:
        return False
    for side in Side:
        build = side.of(analysis.old, analysis.new)
        own, other = side.of(pair.old, pair.new), side.other.of(pair.old, pair.new)
        other_build = side.other.of(analysis.old, analysis.new)
        if build and other_build and build.formats and own.format == "other":
            return other.format in set(other_build.formats) - set(build.formats)
    return False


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


def hidden_links(tables: list[LinkTable]) -> dict[LinkTable, tuple[Side, str]]:
    """Links that one log seems to lack only because it shows no more than the wrapper's line.

    Each comes with that log's side and path.
    """
    found = {}
    for side in Side:
        links = (link for table in tables if (link := side.of(table.old, table.new)))
        by_output = grouped(links, lambda link: link.first.output)
        for table in tables:
            if not side.of(table.old, table.new) and table.first.evidence == "seen":
                others = by_output.get(table.first.output)
                if others and all(link.first.evidence == "derived" for link in others):
                    found[table] = side, others[0].log
    return found


def _link_gaps(analysis: Analysis) -> Iterator[Unread]:
    for table, (side, log) in hidden_links(analysis.logged_links).items():
        why = (
            f"it shows only the wrapper's line, so whether {table.scope} was linked is unknown. "
            "To capture a usable log, add -v to the link flags and keep stderr"
        )
        yield Unread(side.value, log, "options", "unknown", why)
    for table in analysis.logged_links:
        if (unsure := table.split_unknown) and (link := unsure.of(table.old, table.new)):
            why = (
                f"the split mode of {table.scope} is unknown: release {link.first.compiler} was "
                "given no -split, which means none up to 2025.3 and auto in later intel/llvm"
            )
            yield Unread(unsure.value, link.log, "options", "unknown", why)
