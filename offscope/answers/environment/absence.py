"""A library that a module needs is not found. Which package should have brought it?"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from offscope.answers.environment.names import Tie, tie
from offscope.answers.environment.owners import Dependence
from offscope.answers.environment.python import EnvironmentLoading
from offscope.names.paths import has_repair_hash, library_stem
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.layout import Module

_TORCH_ON_A_GPU = re.compile(r"(?:c10|torch)_(?:cuda|hip|xpu)\.")


class Absence:
    def __init__(self, loading: EnvironmentLoading, module: Module, name: str) -> None:
        self._loading, self._name = loading, posixpath.basename(name)
        self._owner = loading.owner(module)

    @property
    def file_names(self) -> list[str]:
        """Its own, and those to which links of its name lead, as conda's libblas does to OpenBLAS."""
        links = self._loading.environment.dead_links.items()
        targets = (target for link, target in links if posixpath.basename(link) == self._name)
        return [self._name, *map(posixpath.basename, targets)]

    @property
    def other_releases(self) -> list[Module]:
        """The same library under another SONAME, such as libcudart.so.12 for libcudart.so.11.0."""
        loading = self._loading
        relatives = loading.layout.by_stem.get(library_stem(self._name), ())
        return [
            module
            for module in relatives
            if loading.is_in_use(module) and module not in loading.extensions
            if not has_repair_hash(module.file.name) and module.file.name != self._name
        ]

    def dependence(self) -> Dependence | None:
        """On the library's package, if that is absent or is a release or build that lacks it."""
        owner = self._owner
        if not owner or owner.package.kind == "deb" or origin_of(self._name) is not Origin.UNKNOWN:
            return None
        return next(self._suspects(owner.demands), None)

    def _suspects(self, demands: list[Dependence]) -> Iterator[Dependence]:
        holders = set(filter(None, map(self._loading.owner, self.other_releases)))
        yield from (own for own in demands if own.present in holders and not own.is_met)
        for name in self.file_names:
            ties = [(tie(name, own.requirement.name), own) for own in demands]
            best = max((strength for strength, _ in ties), default=Tie.NONE)
            # Several may be named alike, as conda's libgfortran and libgfortran5 are.
            named = [own for strength, own in ties if best and strength is best]
            yield from (own for own in named if not own.present)
            if best >= Tie.NAME:
                yield from (own for own in named if not own.is_met)
            if best is Tie.ONLY_SOURCE and not self._serves_the_installed_torch():
                yield from named

    def _serves_the_installed_torch(self) -> bool:
        """A package may hold a module for each kind of GPU, and load the one that torch was built for."""
        loading = self._loading
        own = (module for module in loading.layout.modules if loading.owner(module) is self._owner)
        needs = (need for module in own for need in loading.needs(module).items())
        return any(found.module and _TORCH_ON_A_GPU.search(name) for name, found in needs)
