"""The sycl-post-link runs of two builds, aligned, with a row for each option."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from offscope.diff.matching import match
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Kept, Row, Setting, setting_row, setting_rows
from offscope.grouping import grouped
from offscope.model import Evidence, File, OptionSet, Value
from offscope.names.paths import library_stem, without_version
from offscope.sides import Both, Side

UNKNOWN = "unknown"
_WEAKEST: tuple[Evidence, ...] = ("inferred", "unknown", "derived")


class DeviceLink(NamedTuple):
    """The link of one output for one target. Without `-fsycl-rdc` the tool runs several times."""

    log: str
    sets: tuple[OptionSet, ...]

    @property
    def first(self) -> OptionSet:
        return self.sets[0]

    @property
    def options(self) -> dict[str, Value]:
        """Where the runs disagree, an option has the list of their values."""
        merged = {}
        for name in sorted({name for found in self.sets for name in found.options}):
            values = sorted({found.options.get(name) for found in self.sets}, key=str)
            merged[name] = values[0] if len(values) == 1 else values
        return merged


class LinkTable:
    """One device link in both builds. `auto_by_default` holds compilers that take `-split=none`."""

    def __init__(
        self,
        old: DeviceLink | None,
        new: DeviceLink | None,
        auto_by_default: frozenset[str | None] = frozenset(),
    ) -> None:
        self.old, self.new = old, new
        self._auto_by_default = auto_by_default
        links = [link for link in (new, old) if link]
        self.log, self.first = links[0].log, links[0].first
        # The link is named after whichever side says more about it.
        sets = (link.first for link in links)
        self.scope = max(sets, key=lambda found: (found.target != UNKNOWN, bool(found.arch))).key
        present = {link.first.evidence for link in links}
        self.evidence = next((label for label in _WEAKEST if label in present), None)

    @property
    def rows(self) -> list[Row[Setting]]:
        return [*self.options.values(), *self.context.values()]

    @cached_property
    def options(self) -> dict[str, Row[Setting]]:
        before, after = self._settings(self.old), self._settings(self.new)
        rows: dict[str, Row[Setting]] = {}
        for name in sorted({*before, *after}):
            old, new = before.get(name), after.get(name)
            if not (self.old and self.new) or (before and after and self._differs(name, old, new)):
                rows[name] = setting_row(old, new)
            else:
                unknown = Setting(name, UNKNOWN, self.scope)
                rows[name] = Kept(old or unknown, new or unknown)
        return rows

    @property
    def split_unknown(self) -> Side | None:
        """The side whose split mode cannot be told, if that leaves the comparison in doubt."""
        if not (self.old and self.new and self.old.options and self.new.options):
            return None
        old, new = (self._split(link) == UNKNOWN for link in (self.old, self.new))
        if old == new or self.evidence == "inferred":
            return None
        return Side.OLD if old else Side.NEW

    def _split(self, link: DeviceLink) -> Value:
        """No `-split` meant none up to oneAPI 2025.3, and means auto in later intel/llvm."""
        found = link.first
        if not found.split_left_out:
            return link.options.get("split")
        if found.compiler in self._auto_by_default:
            return "auto"
        return UNKNOWN if found.split_in_doubt else None

    def _settings(self, link: DeviceLink | None) -> dict[str, Setting]:
        if not link or not (options := link.options):
            return {}
        if split := self._split(link):
            options["split"] = split
        found = link.first
        return {
            name: Setting(name, value, self.scope, found.basis.get(name, found.evidence))
            for name, value in options.items()
        }

    def _differs(self, name: str, old: Setting | None, new: Setting | None) -> bool:
        was, now = old and old.value, new and new.value
        if self.evidence == "inferred":
            # What a binary does not prove is not known, and "not kernel" fits most split modes.
            if not (old and new) or ("not kernel" in (was, now) and "kernel" not in (was, now)):
                return False
            was, now = was or None, now or None
        if name == "O" and all(level in ("2", "s", "z") for level in (was, now)):
            return False
        return was != now and not (name == "split" and UNKNOWN in (was, now))

    @cached_property
    def context(self) -> dict[str, Row[Setting]]:
        """What else the logs say of the link, by names in brackets."""
        return setting_rows(_context(self.old), _context(self.new), self.scope)


def _context(link: DeviceLink | None) -> dict[str, Value]:
    if not link:
        return {}
    first = link.first
    found = {
        "(evidence)": first.evidence,
        "(compiler)": first.compiler,
        "(driver)": first.driver,
        "(flags)": " ".join(first.flags or ()),
        "(ignored flags)": list(first.ignored_flags),
        "(compile options)": first.compile_options,
        "(link options)": first.link_options,
        "(builtin libraries)": list(first.libraries or ()),
        "(undefined)": sorted({name for run in link.sets for name in run.undefined}),
    }
    return {name: value for name, value in found.items() if value}


def _links(logs: Iterable[File]) -> list[DeviceLink]:
    found = [(log.path, s) for log in logs for s in log.option_sets if s.evidence != "inferred"]
    groups = grouped(found, lambda item: item[1].key).values()
    return [DeviceLink(runs[0][0], tuple(run for _, run in runs)) for runs in groups]


def logged_links(logs: Both[list[File]]) -> list[LinkTable]:
    def named(spelling: Callable[[str], str]) -> Callable[[DeviceLink], Hashable]:
        return lambda link: (spelling(link.first.output), *_purpose(link), link.first.arch)

    olds, news = _links(logs.old), _links(logs.new)
    auto = frozenset(link.first.compiler for link in olds + news if link.first.split_none)
    pairs, olds, news = match(olds, news, named(str), named(without_version), named(library_stem))
    # A link whose arch or target the log does not name pairs with its only match.
    vague: list[tuple[Callable[[DeviceLink], Hashable], Callable[[DeviceLink], bool]]] = [
        (lambda link: (_stem(link), _purpose(link)), lambda link: link.first.arch is None),
        (lambda link: (_stem(link), link.first.kind), lambda link: link.first.target == UNKNOWN),
    ]
    for key, is_vague in vague:
        for old, new in match(olds, news, key, unique=True).pairs:
            if is_vague(old) or is_vague(new):
                pairs.append((old, new))
                olds.remove(old)
                news.remove(new)
    # Lines picked out of a log name no output at all.
    if len(olds) == len(news) == 1 and not pairs and UNKNOWN in _purpose(*olds) + _purpose(*news):
        pairs.append((olds.pop(), news.pop()))
    sides = [*pairs, *((old, None) for old in olds), *((None, new) for new in news)]
    return [LinkTable(old, new, auto) for old, new in sides]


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


def own_links(file: File) -> list[LinkTable]:
    """Those that one log or binary shows by itself, with no other file to go by."""
    inferred = (found for found in file.option_sets if found.evidence == "inferred")
    links = [*_links([file]), *(DeviceLink(file.path, (found,)) for found in inferred)]
    auto = frozenset(link.first.compiler for link in links if link.first.split_none)
    return [LinkTable(None, link, auto) for link in links]


def _purpose(link: DeviceLink) -> tuple[str, str]:
    return link.first.kind, link.first.target


def _stem(link: DeviceLink) -> str:
    return library_stem(link.first.output)


def inferred_links(pairs: list[Pair], logged: list[LinkTable], single: bool) -> Iterator[LinkTable]:
    """For binaries that do not have a log on both sides: the best that each side has."""
    # A binary given by name answers to any output.
    by_stem = grouped(logged, lambda table: "" if single else library_stem(table.first.output))
    for pair in pairs:
        if not (pair.old.option_sets or pair.new.option_sets):
            continue
        mine = by_stem.get("" if single else library_stem(pair.path), [])
        if any(table.old and table.new for table in mine):
            continue
        sides = []
        for side in Side:
            file = side.of(pair.old, pair.new)
            sets = (found for found in file.option_sets if found.evidence == "inferred")
            best = {found.target: DeviceLink(file.path, (found,)) for found in sets}
            for link in (side.of(table.old, table.new) for table in mine if pair.changed):
                if link and link.first.kind == "sycl" and link.first.evidence != "unknown":
                    best[link.first.target] = link
            sides.append(best)
        for target in sorted({*sides[0], *sides[1]}):
            old, new = sides[0].get(target), sides[1].get(target)
            if not mine or (old and new and pair.changed):
                yield LinkTable(old, new)
