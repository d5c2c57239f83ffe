"""The device code of two files, aligned: a table each of kernels, images and targets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

from offscope.diff.matching import match, match_groups
from offscope.diff.tables import code
from offscope.diff.tables import device_differences as compare
from offscope.diff.tables.code import Decode
from offscope.diff.tables.device_code import DeviceCode, IndexedImage, Placed, TargetCode
from offscope.diff.tables.renames import Basis, Hint, Likeness, kernel_hints
from offscope.diff.tables.row import Aspect, Difference, Kept, Row
from offscope.diff.tables.substitution import substitutions
from offscope.model import File
from offscope.names.stable import stable
from offscope.names.text import natural

_PLACE_KEYS: tuple[Callable[[Placed], Hashable], ...] = (
    lambda place: place.image.sha256,
    lambda place: (place.image.devices, place.image.requires, len(place.image.kernels)),
    lambda place: place.image.requires,
    lambda place: "any",
)
_IMAGE_KEYS: tuple[Callable[[IndexedImage], Hashable], ...] = (
    lambda item: item.image.sha256,
    lambda item: (item.kernel_keys, item.image.defined),
    lambda item: item.kernel_keys,
)

KernelPair = tuple[str, Placed | None, Placed | None]


class Successor(NamedTuple):
    key: str
    likeness: Likeness


class Candidate(NamedTuple):
    """A kernel that only one side has, with its places for each target that both have."""

    key: str
    places: list[list[Placed]]


class DeviceTable:
    """A kernel's key is its stable name: the old one, unless the kernel is new."""

    def __init__(self, old: File, new: File, decode: Decode | None = None) -> None:
        """Without `decode`, the kernels' code is not compared."""
        self._decode = decode
        self.old, self.new = DeviceCode(old.images), DeviceCode(new.images)
        self.shared = [target for target in self.new.targets if target in self.old.targets]
        self._whole = old.whole("kernels") and new.whole("kernels")
        gone = self.old.names.keys() - self.new.names.keys()
        fresh = self.new.names.keys() - self.old.names.keys()
        self.renamed = self._renames(gone, fresh) if self._whole else {}
        self.predecessors = {successor.key: key for key, successor in self.renamed.items()}
        # What was not read may well be there.
        self.removed = sorted(gone - self.renamed.keys()) if new.whole("kernels") else []
        self.added = sorted(fresh - self.predecessors.keys()) if old.whole("kernels") else []

        self.kernels: list[Row[Placed]] = []
        self.images: list[Row[IndexedImage]] = []
        self.targets: dict[str, Row[TargetCode]] = {}
        self._by_key: dict[str, list[Row[Placed]]] = defaultdict(list)
        names = sorted({*self.old.targets, *self.new.targets}, key=natural)
        sides = [
            (self.old.targets.get(n) or TargetCode(n), self.new.targets.get(n) or TargetCode(n))
            for n in names
        ]
        pairs = [list(self._kernel_pairs(*codes)) for codes in sides]
        if decode:
            both = ((was, now) for _, was, now in chain.from_iterable(pairs) if was and now)
            code.prepare(chain.from_iterable(p for p in both if code.may_differ(*p)), decode)
        for codes, kernels in zip(sides, pairs, strict=True):
            self._align(*codes, kernels)

    def successor(self, key: str) -> str:
        return self.renamed[key].key if key in self.renamed else key

    def rows_of(self, key: str, targets: Iterable[str]) -> tuple[Row[Placed], ...]:
        return tuple(row for row in self._by_key.get(key, ()) if row.item.image.target in targets)

    def rows_like(self, row: Row[Placed]) -> list[Row[Placed]]:
        """The rows of the same kernel, for every target."""
        key = stable((row.old or row.item).kernel.name)
        return self._by_key[key if row.old else self.predecessors.get(key, key)]

    @cached_property
    def hints(self) -> dict[str, Hint]:
        """By the raw name of a removed kernel."""
        removed = [self.old.names[key] for key in self.removed]
        return kernel_hints(removed, [self.new.names[key] for key in self.added])

    def _renames(self, gone: set[str], fresh: set[str]) -> dict[str, Successor]:
        kept = self.old.names.keys() - gone
        found = {old: Successor(new, why) for old, new, why in substitutions(gone, fresh, kept)}
        if len(found) in (len(gone), len(fresh)):
            return found
        left = gone - found.keys(), fresh - {successor.key for successor in found.values()}
        for old, new in self._of_equal_code(*left):
            found[old] = Successor(new, Likeness(Basis.EQUAL_CODE))
        return found

    def _of_equal_code(self, gone: set[str], fresh: set[str]) -> Iterator[tuple[str, str]]:
        """Decoding is slow, so the candidates are narrowed by registers, and then target by target."""

        def candidates(side: DeviceCode, keys: set[str]) -> Iterator[Candidate]:
            targets = [side.targets[name] for name in self.shared]
            return (Candidate(k, [own.kernels.get(k, []) for own in targets]) for k in keys)

        def identities(number: int, item: Candidate) -> frozenset[Hashable]:
            return frozenset(filter(None, map(self._identity, item.places[number])))

        groups = match_groups(candidates(self.old, gone), candidates(self.new, fresh), _registers)
        numbers = range(len(self.shared))
        for number in numbers:
            if self._decode:
                items = (item for olds, news in groups for item in olds + news)
                code.prepare((p for item in items for p in item.places[number]), self._decode)
            key = partial(identities, number)
            groups = [part for group in groups for part in match_groups(*group, key)]
        for olds, news in groups:
            if len(olds) == len(news) == 1 and any(identities(n, olds[0]) for n in numbers):
                yield olds[0].key, news[0].key

    def _identity(self, place: Placed) -> Hashable:
        """Of its code. A stub's is no evidence, since all stubs are alike."""
        if not self._decode or isinstance(body := code.body_of(place, self._decode), str):
            return place.kernel.code
        return None if place.kernel.stub else (body.digest, body.data)

    def _align(self, old: TargetCode, new: TargetCode, pairs: list[KernelPair]) -> None:
        target = new.name
        images = _image_rows(old, new, [(a, b) for _, a, b in pairs if a and b])
        for key, was, now in pairs:
            row: Row[Placed] = Row(was, now)
            if was and now:
                found = compare.kernels(was, now, images[was.home, now.home], key in self.renamed)
                if self._decode:
                    found += code.differences(was, now, self._decode)
                row = Kept(was, now, found)
            self.kernels.append(row)
            self._by_key[key].append(row)

        uses = Counter(item for pair in images for item in pair)
        gone, fresh = ([item for item in side.indexed if item not in uses] for side in (old, new))
        self.images += images.values()
        self.images += [Row(item, None) for item in gone] + [Row(None, item) for item in fresh]

        if target not in self.shared:
            self.targets[target] = Row(old, None) if old.indexed else Row(None, new)
            return
        found = compare.targets(old, new, self._whole)
        # Images that hold no kernel, or only a second copy of one, come and go unseen otherwise.
        spare = any(item.kernel_keys <= new.kernels.keys() for item in gone)
        spare |= any(item.kernel_keys <= old.kernels.keys() for item in fresh)
        if self._whole and (spare or max(uses.values(), default=0) > 1):
            found += (Difference(Aspect.GROUPING, len(old.indexed), len(new.indexed)),)
        self.targets[target] = Kept(old, new, found)

    def _kernel_pairs(self, old: TargetCode, new: TargetCode) -> Iterator[KernelPair]:
        waiting = dict(new.kernels)
        for key, olds in old.kernels.items():
            news = waiting.pop(self.successor(key), [])
            if len(olds) == len(news) == 1:
                yield key, olds[0], news[0]
                continue
            pairs, gone, fresh = match(olds, news, *_PLACE_KEYS)
            yield from ((key, was, now) for was, now in pairs)
            yield from ((key, was, None) for was in gone)
            yield from ((key, None, now) for now in fresh)
        for key, news in waiting.items():
            yield from ((self.predecessors.get(key, key), None, now) for now in news)


def _registers(item: Candidate) -> Hashable:
    return tuple(
        frozenset(
            p.kernel.resources.registers for p in own if p.kernel.resources and not p.kernel.stub
        )
        for own in item.places
    )


def _image_rows(
    old: TargetCode, new: TargetCode, kernels: list[tuple[Placed, Placed]]
) -> dict[tuple[IndexedImage, IndexedImage], Kept[IndexedImage]]:
    """Images that share a kernel, and those without kernels that resemble each other."""
    shared = Counter((was.home, now.home) for was, now in kernels)
    same = {
        (a, b): len(a.image.kernels) == count == len(b.image.kernels)
        for (a, b), count in shared.items()
    }
    linked = {item for pair in shared for item in pair}
    olds, news = (
        [i for i in side.indexed if i not in linked and (i.image.relocatable or not i.kernel_keys)]
        for side in (old, new)
    )
    same |= dict.fromkeys(match(olds, news, *_IMAGE_KEYS).pairs, True)
    return {(a, b): Kept(a, b, compare.images(a, b, alike)) for (a, b), alike in same.items()}
