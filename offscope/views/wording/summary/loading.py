"""Will it load?"""

from collections.abc import Iterator

from offscope.answers.answers import highest_floors
from offscope.answers.loading.failure import Failure, Fault
from offscope.diff.report import Report
from offscope.diff.rules.requirements import RuntimeNowMatters
from offscope.names.text import counted, listed
from offscope.names.versions import Version
from offscope.platforms.knowledge.platforms import Level, Platform
from offscope.views.wording import floors, unchecked
from offscope.views.wording.summary.room import Room

_ALWAYS_SAID = (Platform.GLIBC, Platform.MACOS, Platform.VISUAL_CPP, Platform.WINDOWS)


def loading(report: Report, room: Room) -> list[str]:
    unseen = [item.names for item in report.unchecked if item.part == "libraries"]
    reach = [unchecked.libraries(names, room.width) for names in unseen]
    return room.packed([*_modules(report), *_companions(report), *reach, *_floors(report)])


def _modules(report: Report) -> Iterator[str]:
    modules = {
        module.file.path
        for changes in report.installations
        for module in changes.new.loading.layout.modules
        if module.given or not report.new.single
    }
    failing, doubtful = _failing(
        report, [f for c in report.installations for f in c.loading.failures]
    )
    lasting = [
        f for c in report.installations for f in c.loading.lasting if f.fault is not Fault.BORROWED
    ]
    failed, doubted = (paths - failing - doubtful for paths in _failing(report, lasting))
    total = counted(len(modules | failing | doubtful | failed | doubted), "module")
    if failing or doubtful:
        yield _counts(report, failing, doubtful, total)
    elif modules and not report.gaps:
        yield _all_clear(report, total)
    if failed or doubted:
        yield f"in both builds, {_counts(report, failed, doubted, total)}"


def _companions(report: Report) -> Iterator[str]:
    """What `--with` added to the answer."""
    given = [own.new.companions for own in report.installations if own.new.companions]
    if not given or report.gaps:
        return
    suppliers = {f"{who.name} {who.version}".strip() for own in given for who in own.suppliers}
    if any(own.misfits for own in given):
        yield "it does not fit the packages beside it"
    elif suppliers:
        yield f"nothing is missing that it takes from {listed(sorted(suppliers), 2)}"
    else:
        yield "it takes no library from the packages beside it"


def _failing(report: Report, failures: list[Failure]) -> tuple[set[str], set[str]]:
    """The paths of the modules that are sure to fail, and of those that may."""
    guessed = {name for changes in report.installations for name in changes.unlinked.guessed}
    sure = {f.module.file.path for f in failures if f.is_certain and f.subject not in guessed}
    return sure, {failure.module.file.path for failure in failures} - sure


def _counts(report: Report, failing: set[str], doubtful: set[str], total: str) -> str:
    objects = {path for changes in report.installations for path in changes.unlinked.paths}
    step = "link" if failing | doubtful <= objects else "load"
    if not failing:
        return f"{len(doubtful):,} of {total} may not {step}"
    text = f"{len(failing):,} of {total} would not {step}"
    return f"{text}, and {len(doubtful):,} may not" if doubtful else text


def _all_clear(report: Report, total: str) -> str:
    """No import is missing, as far as the inputs hold the libraries."""
    found = [ruling for ruling in report.rulings if ruling.rule.about_loading]
    missing = "newly missing" if report.old else "missing"
    if count := sum(ruling.cause.may_stop_a_module for ruling in found):
        return f"no import is {missing}, but {counted(count, 'finding')} may keep a module from loading"
    if any(ruling.severity != "info" for ruling in found):
        return f"no import is {missing} {_among(report, total)}"
    return f"no {'new ' if report.old else ''}problem found {_among(report, total)}"


def _among(report: Report, total: str) -> str:
    if report.new.packages and not report.consumer_pairs:
        return f"inside the {'package' if len(report.new.packages) == 1 else 'packages'} ({total})"
    return f"inside these inputs ({total})"


def _floors(report: Report) -> Iterator[str]:
    compared = [changes for changes in report.installations if changes.old]
    before = highest_floors(changes.old for changes in compared if changes.old)
    # A package that is new to a set raises nobody's floor, so those that were compared decide.
    after = highest_floors(changes.new for changes in report.installations)
    after |= highest_floors(changes.new for changes in compared)
    for scale, now in after.items():
        was = before.get(scale)
        if was and was != now and scale in set(Platform):
            yield floors.moved(was, now)
        elif scale == Platform.VISUAL_CPP and (lowest := _runtime_that_now_matters(report)):
            yield f"now crashes with a Visual C++ runtime from before {lowest}"
        elif scale in _ALWAYS_SAID and not floors.is_a_default(now):
            since = _in_each_package(report, scale) if was else ""
            yield f"needs {_floor_or_range(report, now)}{since}"


def _runtime_that_now_matters(report: Report) -> Version | None:
    """The floor is the linker's version, which may stay the same while the code comes to rely on it."""
    causes = (ruling.cause for ruling in report.rulings)
    return next((cause.lowest for cause in causes if isinstance(cause, RuntimeNowMatters)), None)


def _floor_or_range(report: Report, highest: Level) -> str:
    """The packages of a set may have different floors, and most users get by with a lower one."""
    each = (changes.new.floors.get(highest.scale) for changes in report.installations)
    lowest = min((needs[0].level for needs in each if needs), key=lambda level: level.version)
    if lowest == highest:
        return floors.described(highest)
    return f"{floors.bare(lowest)} to {floors.release(highest)}"


def _in_each_package(report: Report, scale: str) -> str:
    """The highest floor of a set may stay where it is while that of one package moves."""
    sides = ([own.floors.get(scale) for own in changes.sides] for changes in report.installations)
    moved = sum(len({needs[0].level for needs in both if needs}) > 1 for both in sides)
    return f", and it moved in {counted(moved, 'package')}" if moved else ", as before"
