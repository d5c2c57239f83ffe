"""What keeps a module of an environment from loading, where the environment is at fault."""

from __future__ import annotations

import posixpath
from enum import Enum, auto
from typing import NamedTuple

from offscope.answers.environment.owners import Dependence
from offscope.answers.loading.failure import Certainty, Failure, Fault, Judgement
from offscope.model import Damage, Import
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Process


class ProblemKind(Enum):
    MISFIT = auto()  # the library that is found lacks an import or a version
    ABSENT_PACKAGE = auto()  # a library's package is declared, and is not installed
    MOVED = auto()  # a package of a version that was not asked for has the library elsewhere
    DROPPED = auto()  # the package that is installed does not have the library at all
    DAMAGED = auto()  # a recorded library is gone, cut short or overwritten
    OTHER_MACHINE = auto()
    EXECUTABLE_STACK = auto()
    NOT_ON_SYSTEM = auto()
    PLUG_IN = auto()  # a misfit with a library that nobody asks for, and that no import loads
    UNDEFINED = auto()  # no library has an import, and none can be blamed

    @property
    def is_certain(self) -> bool:
        """Healthy packages hold optional modules, so the last three need hurt nobody."""
        return self not in (ProblemKind.NOT_ON_SYSTEM, ProblemKind.PLUG_IN, ProblemKind.UNDEFINED)


class Problem(NamedTuple):
    kind: ProblemKind
    process: Process
    module: Module
    subject: str  # an import's key, a version or a library's name
    error: str  # in the loader's own words
    item: Import | None = None
    library: Module | None = None  # the one that was found
    near_miss: str | None = None
    damage: Damage | None = None
    demand: Dependence | None = None  # on the library's package
    other_release: Module | None = None  # of a library that was not found

    @property
    def library_path(self) -> str | None:
        return self.library.file.path if self.library else None

    @property
    def other_release_name(self) -> str | None:
        file = self.other_release and self.other_release.file
        return posixpath.basename(file.facts.soname or file.name) if file else None

    @property
    def lacks_a_version(self) -> bool:
        """Whether the library that was found does not define the symbol version at all."""
        if self.kind is not ProblemKind.MISFIT or not self.library:
            return False
        version, defined = (
            self.item.version if self.item else self.subject,
            self.library.file.facts.versions,
        )
        return bool(version and defined and version not in defined)

    @property
    def is_symbol(self) -> bool:
        """Whether the subject is an import or a version, and no library."""
        return bool(self.item) or self.kind in (ProblemKind.MISFIT, ProblemKind.PLUG_IN)

    @property
    def failure(self) -> Failure:
        return Failure(
            fault=Fault.SYMBOL if self.is_symbol else Fault.LIBRARY,
            process=self.process,
            module=self.module,
            subject=self.subject,
            error=self.error,
            item=self.item,
            judgement=Judgement(Certainty.CERTAIN if self.kind.is_certain else Certainty.POSSIBLE),
        )
