"""The figures of the summary, over all the installations of a report."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from offscope.answers.installation import counterparts_in_a_set, export_count
from offscope.diff.rule import Rank, Ruling, once_each
from offscope.diff.tables.code import Grade
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, differing
from offscope.model import Export, File
from offscope.names.stable import stable


class Move(Enum):
    REMOVED = auto()
    MOVED_OUT = auto()  # into another library
    ADDED = auto()
    RESIZED = auto()
    SLOTS = auto()  # a vtable whose functions changed places
    CHANGED = auto()
    OTHER_VERSION = auto()


class ExportTally:
    """It counts the rows of the findings, so that it cannot contradict them."""

    def __init__(self, pairs: Sequence[Pair], rulings: Iterable[Ruling]) -> None:
        self.old = export_count(pair.old for pair in pairs)
        self.new = export_count(pair.new for pair in pairs)
        self.moves: Counter[Move] = Counter()
        self.hidden: Counter[Move] = Counter()  # of names that nobody relies on
        self.lost: set[str] = set()  # the files in which a removal is breaking
        # A file that came or went takes all its exports with it, and no finding lists those.
        self.files_gone = _once(p.old for p in pairs if p.old.exports and not p.new.path)
        self.files_new = _once(p.new for p in pairs if p.new.exports and not p.old.path)
        tables = [t for pair in pairs if pair.changed and pair.hosts for t in pair.exports]
        self.same_names = not any(table.removed or table.added for table in tables)
        # What a program exports is mostly its copies of libraries' variables, and no table has it.
        self.more_in_programs = sum(
            len(pair.new.exports) - len(pair.old.exports)
            for pair in pairs
            if pair.changed and pair.hosts and _has_no_rows(pair)
        )
        for ruling in rulings:
            self._count(ruling)

    @property
    def adds_up(self) -> bool:
        """In a set it may not, since a name that one package lost may stay in another."""
        moves = self.moves + self.hidden
        went = moves[Move.REMOVED] + moves[Move.MOVED_OUT] + export_count(self.files_gone)
        came = moves[Move.ADDED] + export_count(self.files_new) + self.more_in_programs
        return self.old - went + came == self.new

    def _count(self, ruling: Ruling) -> None:
        moves = self.hidden if ruling.is_quiet else self.moves
        for hit in once_each(ruling.hits):
            if not hit.rows or not isinstance(hit.rows[0].item, Export):
                continue
            row = hit.rows[0]
            if hit.count:
                moves[Move.OTHER_VERSION] += hit.count
            elif row.new is None:
                moves[Move.REMOVED if hit.new is None else Move.MOVED_OUT] += 1
                if ruling.level == "breaking":
                    self.lost.add(hit.file)
            elif row.old is None:
                moves[Move.ADDED] += 1
            elif isinstance(hit.old, dict) and any(differing(hit.rows, Aspect.SLOTS)):
                moves[Move.SLOTS] += 1
            elif any(differing(hit.rows, Aspect.SIZE)):
                moves[Move.RESIZED] += 1
            elif ruling.cause.rank is not Rank.ROUTINE:
                moves[Move.CHANGED] += 1


class KernelTally:
    """A kernel counts once, whatever the number of its targets and files."""

    def __init__(self, pairs: Sequence[Pair], code_is_recorded: bool) -> None:
        before = _keys(name for pair in pairs for name in _names(pair.old))
        after = _keys(name for pair in pairs for name in _names(pair.new))
        self.old, self.new = len(before), len(after)
        self.old_images = sum(len(file.images) for file in _once(pair.old for pair in pairs))
        self.new_images = sum(len(file.images) for file in _once(pair.new for pair in pairs))
        tables = [pair.device for pair in pairs if pair.changed and pair.has_device_code]
        removed = _keys(key for table in tables for key in table.removed)
        added = _keys(key for table in tables for key in table.added)
        # The totals are of the whole build, so these leave them as they are.
        self.removed_from_some, self.added_to_more = len(removed & after), len(added & before)
        renames = {old: new.key for table in tables for old, new in table.renamed.items()}
        # A file that came or went takes its kernels with it, and no finding lists those.
        removed |= _keys(name for pair in pairs if not pair.new.path for name in _names(pair.old))
        added |= _keys(name for pair in pairs if not pair.old.path for name in _names(pair.new))
        went = (removed | _keys(renames)) - after
        came = (added | _keys(renames.values())) - before
        successors = _keys(new for old, new in renames.items() if stable(old) in went)
        self.renamed = len(successors & came)
        self.removed, self.added = len(went) - self.renamed, len(came) - self.renamed

        equal = (p for p in pairs if p.both and not p.changed and p.old.whole("file"))
        kept = {name for pair in equal if pair.new.whole("kernels") for name in _names(pair.new)}
        by_grade: dict[Grade, set[str]] = {grade: set() for grade in Grade}
        stubs: set[str] = set()
        for table in tables:
            kept.update(row.new.kernel.name for row in table.kernels if row.old and row.new)
            for row, found in differing(table.kernels, Aspect.CODE):
                by_grade[Grade(found.key)].add(stable(row.new.kernel.name))
            for row, found in differing(table.kernels, Aspect.STUB):
                if not found.old:
                    stubs.add(row.new.kernel.name)
        skipped, unsure = by_grade.pop(Grade.NOT_COMPARED), by_grade.pop(Grade.MAYBE_DATA)
        changed: set[str] = set().union(*by_grade.values())
        self.changed, self.stubs = len(changed), _distinct(stubs)
        self.maybe_changed = len(unsure - changed)
        # Of the kernels that both builds have, those whose code could not be held side by side.
        self.not_compared = len(skipped - changed - unsure) if code_is_recorded else _distinct(kept)
        self.compared = _distinct(kept) - self.not_compared


def _once(files: Iterable[File]) -> list[File]:
    return [own[0] for own in counterparts_in_a_set(files)]


def _names(file: File) -> set[str]:
    return {kernel.name for image in file.images for kernel in image.kernels}


def _has_no_rows(pair: Pair) -> bool:
    return not any(table.kept or table.removed or table.added for table in pair.exports)


def _keys(names: Iterable[str]) -> set[str]:
    """Names that differ only in what a compiler makes up count as one."""
    return set(map(stable, set(names)))


def _distinct(names: Iterable[str]) -> int:
    return len(_keys(names))
