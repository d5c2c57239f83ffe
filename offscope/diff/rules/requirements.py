"""What a build needs of the system, and what its package promises."""

from collections.abc import Iterator, Sequence

from offscope.answers import floors, promises
from offscope.answers.loading import clues
from offscope.answers.loading.outcome import Loading
from offscope.answers.promises import Breach, Promise
from offscope.diff.analysis import Analysis
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Look, Note, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import values
from offscope.grouping import grouped
from offscope.model import Recorded
from offscope.names.groups import fitted
from offscope.names.paths import short_file, without_tags, without_version
from offscope.names.text import listed
from offscope.names.versions import Version
from offscope.platforms.knowledge import platforms
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.knowledge.platforms import Level, Platform
from offscope.platforms.loaders.elf import is_relative, search_entries

_BROKEN_PROMISES = {
    Promise.FLOOR: (
        "the package claims {}, but needs a newer system",
        "Build on an older system, or raise the claim.",
    ),
    Promise.C_LIBRARY: (
        "the tag {} is for another C library",
        "Build in the image that goes with the tag.",
    ),
    Promise.MACHINE: (
        "the tag {} is for another machine",
        "Build for the machine that the tag names.",
    ),
    Promise.PYTHON: (
        "an extension does not fit the tag {}",
        "Build for the tag's Python; for abi3, with Py_LIMITED_API.",
    ),
    Promise.STABLE_ABI: (
        "an extension goes beyond the tag {}",
        "Define Py_LIMITED_API as the tag's release, or drop abi3.",
    ),
    Promise.INIT: (
        "an extension has no init function",
        "Declare it with PyMODINIT_FUNC, and keep it in the version script.",
    ),
    Promise.LEFT_OUT: (
        "a needed library is left out of the wheel",
        "Bundle it with auditwheel, delvewheel or delocate, or depend on a package that has it.",
    ),
}
_RUNTIMES = {
    Origin.MINGW: "MinGW's runtime",
    Origin.MSVC: "Visual C++'s runtime",
    Origin.DRIVER: "a GPU driver's",
}


def _each_module(hits: Sequence[Hit], width: int) -> list[str]:
    by_note = grouped(hits, lambda hit: hit.notes[0])
    return [
        f"{listed([short_file(h.file) for h in found], 2)}: {note}"
        for note, found in by_note.items()
    ]


def _new_breaches(analysis: Analysis) -> list[Breach]:
    def key(breach: Breach) -> tuple[object, ...]:
        subject = (
            breach.subject.rstrip("0123456789.")
            if breach.promise is Promise.FLOOR
            else without_tags(breach.subject)
        )
        return breach.promise, without_version(breach.module.file.name), subject, breach.certain

    known = (
        {key(breach): breach for breach in promises.breaches(analysis.old_loading)}
        if analysis.old_loading
        else {}
    )
    found = []
    for breach in promises.breaches(analysis.loading):
        was = known.get(key(breach))
        # A floor that was too high already is news only if it rose.
        if not was or (
            breach.promise is Promise.FLOOR and Version(was.subject) < Version(breach.subject)
        ):
            found.append(breach)
    return found


@rule(
    "package.promise",
    "breaking",
    "The contents do not keep what the package promises",
    "Installers go by a wheel's tags and a package's requirements, and Python by an extension's "
    "file name. Where the contents need more, the package installs and then fails to load. It is a "
    "warning where the loader may still succeed.",
    "Mend the contents, or change the tag or the requirement.",
    Look(_each_module, lines.without_values, names_files=True, line_each=True, about_loading=True),
    alone=True,
)
def promise(analysis: Analysis) -> Iterator[Hit]:
    # Against a snapshot that has no tags, a breach that was there before would look new.
    comparable = analysis.recorded(Recorded.LOADING)
    for breach in _new_breaches(analysis):
        message, remedy = _BROKEN_PROMISES[breach.promise]
        if comparable or breach.promise is Promise.INIT:
            cause = Cause(
                before=message.format(breach.promised),
                severity=None if breach.certain else "warning",
                remedy=remedy,
            )
            path = breach.module.file.path
            yield Hit(cause, path, breach.subject, breach.promised, None, notes=(breach.why,))


def _signed(hit: Hit, width: int) -> str:
    text = (
        f"{hit.old} -> {hit.new}"
        if hit.old and hit.new
        else f"{'+' if hit.new else '-'}{hit.subject}"
    )
    return f"{text} ({hit.detail})" if hit.detail else text


def _all_signed(hits: Sequence[Hit], width: int) -> list[str]:
    return [fitted(list(dict.fromkeys(_signed(hit, width) for hit in hits)), width)]


_DEPENDENCIES = Look(_all_signed, _signed, rank=Rank.ROUTINE)


@rule(
    "dependency.changed",
    "warning",
    "The build needs more of the system",
    "A new library, or a higher floor such as glibc 2.34, must be there on every machine that runs "
    "the build. It is information if the build holds the library, needed as much already, or "
    "declares it in its conda or Debian metadata. Between platforms the libraries are not compared.",
    "Declare it in the package's requirements, or build against an older system.",
    _DEPENDENCIES,
    alone=True,
)
def dependency(analysis: Analysis) -> Iterator[Hit | Note]:
    yield from _unshipped(analysis)
    if not (before := analysis.old_loading):
        return
    needed = {without_tags(name).lower() for name in floors.outside_libraries(before)}
    for pair in analysis.pairs:
        old, new = pair.old, pair.new
        if not (new.is_module and pair.changed and pair.hosts):
            continue
        if old.format != new.format:
            if old.needed and new.needed:
                look = _DEPENDENCIES._replace(fold=folds.only_detail)
                cause = Cause(
                    before="another platform, so other libraries are needed",
                    severity="info",
                    look=look,
                )
                yield Hit(cause, pair.path, "platform", old.format, new.format)
        elif old.whole("imports") and new.whole("imports"):
            yield from _libraries(analysis, pair, needed)
    yield from _floors(analysis, before)
    yield from _claims(analysis)


def _unshipped(analysis: Analysis) -> Iterator[Note]:
    """Windows has no package manager to bring these, so they are named even if they are not new."""
    outside = floors.outside_libraries(analysis.loading).items()
    names = list(
        {name.lower(): name for name, users in outside if users[0].file.format == "pe"}.values()
    )
    # Python brings its own C runtime.
    if any(package.kind == "wheel" for package in analysis.new.packages):
        names = [name for name in names if not name.lower().startswith("vcruntime")]
    by_origin = grouped(sorted(names), origin_of)
    said = [
        listed(found, 5) + (f" ({_RUNTIMES[origin]})" if origin in _RUNTIMES else "")
        for origin, found in by_origin.items()
        if origin not in (Origin.WINDOWS, Origin.PYTHON)
    ]
    if said:
        yield Note(f"It needs, and does not ship: {'; '.join(said)}.")


def _libraries(analysis: Analysis, pair: Pair, needed: set[str]) -> Iterator[Hit]:
    loading = analysis.loading
    module = loading.by_path[pair.path]
    for row in pair.needed:
        if row.mark == " ":
            continue
        name, note = row.item.value, ""
        cause = Cause("dependency", "new or newer")
        declared = None if module.in_wheel else clues.declared_by(module.package, name)
        if row.new is None:
            cause = Cause("dependency", "dropped or older", severity="info")
        elif declared:
            cause, note = (
                Cause("dependency", "new, and declared", severity="info"),
                f"declared as {declared}",
            )
        elif (
            loading.needs(module)[name].module
            or without_tags(name).lower() in needed
            or origin_of(name) in (Origin.GLIBC, Origin.WINDOWS, Origin.MACOS, Origin.PYTHON)
        ):
            cause = Cause("dependency", "new, but nothing more to install", severity="info")
        yield Hit(cause, pair.path, name, *values(row), notes=(note,))
    if not analysis.old_loading or not (old := analysis.old_loading.by_path.get(pair.old.path)):
        return
    # What the paths find inside the build is the loader model's business.
    outside = any(
        not f.module and not loading.home[module].from_system(n)
        for n, f in loading.needs(module).items()
    )
    severity: Severity | None = None if outside or analysis.new.single else "info"
    kept = {without_version(entry) for entry in search_entries(module)}
    for entry in search_entries(old):
        if is_relative(entry) and without_version(entry) not in kept:
            cause = Cause("search path", "dropped from RUNPATH", severity=severity)
            yield Hit(cause, pair.path, entry, entry, None)


def _floors(analysis: Analysis, before: Loading) -> Iterator[Hit]:
    """One finding for each floor that moved, on the modules that moved it."""
    if not all(file.whole("imports") for build in analysis.builds for file in build.files):
        return
    old_floors = floors.floors(before)
    for scale, needs in floors.floors(analysis.loading).items():
        if scale not in old_floors:
            continue  # The library that has these versions is new itself.
        was, now = old_floors[scale][0], needs[0]
        if was.level == now.level or (scale not in set(Platform) and was.library != now.library):
            continue
        lost = platforms.left_behind(was.level, now.level)
        promised = promises.promised_floors(was.module.package).get(scale)
        harmless = now.level < was.level or bool(promised and now.level.version <= promised[0])
        if scale not in set(Platform):
            harmless = harmless or bool(clues.declared_by(now.module.package, now.library or ""))
        verb = "fell" if now.level < was.level else "rose"
        message = f"the floor {verb} from {_short(was.level)} to {platforms.described(now.level)}"
        if lost and not harmless:
            message += f", which leaves out {listed(lost)}"
        cause = Cause(before=message, severity="info" if harmless else None)
        for need in [need for need in needs if need.level > was.level] or [now]:
            yield Hit(cause, need.module.file.path, need.name, was.name, need.name)


def _claims(analysis: Analysis) -> Iterator[Hit]:
    """An installer refuses a package on a system that is older than it claims, whatever it holds."""
    if not analysis.old or not len(analysis.old.packages) == len(analysis.new.packages) == 1:
        return
    old, new = (promises.promised_floors(build.packages[0]) for build in analysis.builds)
    for scale in (Platform.GLIBC, Platform.MACOS):
        if scale in old and scale in new and old[scale][0] < new[scale][0]:
            was, now = Level(scale, old[scale][0]), Level(scale, new[scale][0])
            message = f"the package now asks for {platforms.described(now)}, not {was.version}"
            cause = Cause(before=message, look=_DEPENDENCIES._replace(names_files=True))
            yield Hit(cause, ".", scale.value, old[scale][1], new[scale][1])


def _short(level: Level) -> str:
    return platforms.described(level).partition(" (")[0]
