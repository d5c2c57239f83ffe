"""How likely a library's users are to see each of its types, and by which path from an export.

Debug information does not say which headers are public, so this goes by where types are defined.
"""

import heapq
import re
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from functools import cached_property
from itertools import count
from typing import Literal, NamedTuple

from offscope.answers.types.layout import Layouts
from offscope.model.base import Record
from offscope.model.types import (
    Array,
    Composite,
    Const,
    Enum,
    Function,
    Pointer,
    Type,
    Typedef,
    TypeId,
    is_source_file,
)

_PRIVATE_HEADER = re.compile(r"(^|[_.-])(priv(ate)?|internals?|impl)[_.-]|_p\.h")


class Exposure(IntEnum):
    PRIVATE = 0  # behind a pointer, and defined in a source file
    HANDLE = 1  # behind a pointer, and declared apart from its definition or named as private
    OPEN = 2


Override = Callable[[str], Exposure | None]
"""What a policy says of a type's name, if anything."""


class PathStep(Record, frozen=True):
    """How one type leads to the next."""

    kind: Literal["variable", "result", "parameter", "member", "base", "virtual", "argument"]
    name: str = ""  # of the member or virtual function
    number: int = 0  # of the parameter, from 1; 0 for `this`
    type: str = ""  # the name of the type that it leads to


class Path(Record, frozen=True):
    export: str
    steps: tuple[PathStep, ...]


class Use(Record, frozen=True):
    """Who allocates a composite, which decides whether it may grow."""

    by_value: bool = False  # in a signature, an exported variable or an array
    handed_out: bool = False  # an export gives a pointer to one, and no constructor is public
    only_inside: bool = False  # it is only ever a member of other composites
    is_base: bool = False  # it is one, or has virtual functions and so is meant to be one


class _End(NamedTuple):
    """A composite or enum at which a type ends."""

    type: TypeId
    pointed: bool = False
    copied: bool = False  # passed or returned by value, or an element of an array
    typedef_file: str = ""  # of the innermost typedef that names it


def _own_header(found: Type) -> str:
    """The library's header that defines a type. Empty for a source file, or one of the system."""
    if isinstance(found, Composite | Enum) and not found.system and not is_source_file(found.file):
        return found.file
    return ""


class Exposures:
    """`roots` has the exports to start from, by key, and how exposed each is itself."""

    def __init__(
        self,
        layouts: Layouts,
        roots: Mapping[str, Exposure],
        override: Override = lambda name: None,
    ) -> None:
        self._layouts, self._table, self._override = layouts, layouts.table, override
        self._roots = {key: root for key, root in roots.items() if key in self._table.exports}
        self._ends_of: dict[TypeId, tuple[_End, ...]] = {}
        self.reached: dict[TypeId, Exposure] = {}
        self._came_from: dict[TypeId, tuple[TypeId | str, PathStep]] = {}
        self._search()

    def _search(self) -> None:
        """A path is as exposed as its least exposed step, and the most exposed path wins."""
        order = count()
        # Short names first, which makes the path that is shown start from a plain function.
        keys = sorted(self._roots, key=lambda key: (len(key), key))
        queue: list[tuple[int, int, TypeId | str]] = [
            (-self._roots[key], next(order), key) for key in keys
        ]
        heapq.heapify(queue)
        while queue:
            negated, _, source = heapq.heappop(queue)
            for step, end in self._edges(source):
                exposure = self._exposure(step, end, Exposure(-negated))
                if exposure > self.reached.get(end.type, -1):
                    self.reached[end.type] = exposure
                    if end.type not in self._came_from or not self._leads_to(end.type, source):
                        self._came_from[end.type] = source, step
                    heapq.heappush(queue, (-exposure, next(order), end.type))

    def _leads_to(self, ancestor: TypeId, source: TypeId | str) -> bool:
        """A type that the policy opens may lead back to the private one through which it was found."""
        while source != ancestor and not isinstance(source, str):
            source = self._came_from[source][0]
        return source == ancestor

    def _exposure(self, step: PathStep, end: _End, so_far: Exposure) -> Exposure:
        name = self._layouts.name(end.type)
        if name and (stated := self._override(name)) is not None:
            return stated
        composite = self._layouts.composite(end.type)
        if not composite or not end.pointed:
            return so_far
        if end.type in self._unnameable:
            return Exposure.PRIVATE
        if composite.system:
            return so_far
        declared_in = end.typedef_file or self._file_of_outer_class(name)
        is_named_so = name.endswith("Private") or _PRIVATE_HEADER.search(composite.file)
        # C++ declares public classes ahead too, so there it counts only for a member's pointer.
        is_opaque = composite.opaque or (composite.forward and step.kind == "member")
        if is_opaque or is_named_so or declared_in not in ("", composite.file):
            return min(so_far, Exposure.HANDLE)
        return so_far

    @cached_property
    def _unnameable(self) -> set[TypeId]:
        """The composites of source files, and the instances of templates that are made from one."""
        instances: dict[TypeId, list[TypeId]] = {}
        pending = []
        for index, found in enumerate(self._table.types):
            if isinstance(found, Composite):
                if is_source_file(found.file) and index not in self._made_by_callers:
                    pending.append(index)
                for argument in found.arguments:
                    for end in self._ends(argument):
                        instances.setdefault(end.type, []).append(index)
        unnameable = set(pending)
        while pending:
            fresh = set(instances.get(pending.pop(), ())) - unnameable
            unnameable |= fresh
            pending += fresh
        return unnameable

    @cached_property
    def _made_by_callers(self) -> set[TypeId]:
        """In a library without headers, the structs that exports take and that nothing gives out.

        Its users can only have a copy of their definitions. A class counts only if the library
        exports no function that does without one, since a helper class is exported by default.
        """
        if any(map(_own_header, self._table.types)):
            return set()
        given: set[TypeId] = set()
        for index, found in enumerate(self._table.types):
            if isinstance(found, Composite):
                reached = {end.type for _, end in self._edges(index) if end.pointed}
                given |= reached - {index}
        taken: set[TypeId] = set()
        with_methods: set[TypeId] = set()
        all_take_one = True
        for key, index in self._table.exports.items():
            edges = list(self._edges(key))
            if not edges and isinstance(self._table.resolved(index), Function):
                all_take_one = False
            for step, end in edges:
                is_handle = end.typedef_file and not is_source_file(end.typedef_file)
                if is_handle or self._way(key, step, end) in ("handed out", "lent"):
                    given.add(end.type)
                elif step.kind == "parameter" and step.number == 0:
                    with_methods.add(end.type)
                else:
                    taken.add(end.type)
        return (taken | with_methods if all_take_one else taken - with_methods) - given

    def _file_of_outer_class(self, name: str) -> str:
        """`struct Pool::Impl` is declared in its class, as a C handle is by its typedef."""
        outer = self._layouts.by_name.get(name.rpartition("::")[0], [])
        composite = self._layouts.composite(outer[0]) if outer else None
        return composite.file if composite else ""

    def _edges(self, source: TypeId | str) -> Iterator[tuple[PathStep, _End]]:
        if isinstance(source, str):
            yield from self._export_edges(source)
        elif composite := self._layouts.composite(source):
            if composite.system:
                # Its members are the compiler's business, but a container holds the library's types.
                for argument in composite.arguments:
                    for end in self._ends(argument):
                        yield PathStep("argument"), end._replace(pointed=True)
                return
            for base in composite.bases:
                yield from ((PathStep("base"), end) for end in self._ends(base.type))
            for member in composite.members:
                yield from (
                    (PathStep("member", member.name), end) for end in self._ends(member.type)
                )
            for virtual in composite.virtuals:
                yield from (
                    (PathStep("virtual", virtual.name), e) for e in self._ends(virtual.type)
                )

    def _export_edges(self, key: str) -> Iterator[tuple[PathStep, _End]]:
        index = self._table.exports[key]
        found = self._table.resolved(index)
        if not isinstance(found, Function):
            yield from ((PathStep("variable"), end) for end in self._passed(index))
            return
        yield from ((PathStep("result"), end) for end in self._passed(found.result))
        for number, parameter in enumerate(found.parameters, found.first_number):
            yield from (
                (PathStep("parameter", number=number), end) for end in self._passed(parameter)
            )

    def _passed(self, index: TypeId) -> list[_End]:
        return [end if end.pointed else end._replace(copied=True) for end in self._ends(index)]

    def _ends(self, index: TypeId) -> tuple[_End, ...]:
        if index not in self._ends_of:
            self._ends_of[index] = tuple(dict.fromkeys(self._find_ends(index)))
        return self._ends_of[index]

    def _find_ends(self, index: TypeId) -> list[_End]:
        match self._table.types[index]:
            case Composite() | Enum():
                return [_End(index)]
            case Const(target):
                return list(self._ends(target))
            case Typedef(_, target, file):
                return [e._replace(typedef_file=e.typedef_file or file) for e in self._ends(target)]
            case Pointer(target):
                return [e if e.copied else e._replace(pointed=True) for e in self._ends(target)]
            case Array(element):
                return self._passed(element)
            case Function(result, parameters):
                return [end for part in (result, *parameters) for end in self._passed(part)]
        return []

    def of_unreached(self, index: TypeId) -> Exposure:
        """An enum may travel as an `int`, so one from a header that seems public may be seen."""
        found = self._table.types[index]
        if (stated := self._override(self._layouts.name(index))) is not None:
            return stated
        if isinstance(found, Enum) and found.file in self._public_headers:
            return Exposure.HANDLE
        return Exposure.PRIVATE

    @cached_property
    def _public_headers(self) -> set[str]:
        """Those that define an open type, or the library's only header."""
        files = {index: _own_header(found) for index, found in enumerate(self._table.types)}
        headers = set(files.values()) - {""}
        if len(headers) > 1:
            headers &= {files[i] for i in self.reached if self.reached[i] is Exposure.OPEN}
        return {name for name in headers if not _PRIVATE_HEADER.search(name)}

    def path(self, index: TypeId) -> Path | None:
        if index not in self._came_from:
            return None
        steps: list[PathStep] = []
        source: TypeId | str = index
        while not isinstance(source, str):
            name = self._layouts.name(source)
            source, step = self._came_from[source]
            steps.append(PathStep(step.kind, step.name, step.number, name))
        return Path(source, tuple(reversed(steps)))

    def use(self, index: TypeId) -> Use:
        ways = self._ways.get(index, set())
        composite = self._layouts.composite(index)
        is_given = "handed out" in ways or ways == {"lent"}
        return Use(
            by_value="copied" in ways,
            handed_out=is_given and not (composite and composite.constructible),
            only_inside=ways == {"member"},
            is_base="base" in ways or bool(composite and composite.virtuals),
        )

    @cached_property
    def _ways(self) -> dict[TypeId, set[str]]:
        """How each type is used. What a more hidden holder does with it is the library's affair."""
        ways: dict[TypeId, set[str]] = {}
        sources: list[tuple[TypeId | str, Exposure]] = [*self._roots.items(), *self.reached.items()]
        for source, exposure in sources:
            for step, end in self._edges(source):
                if exposure >= self.reached[end.type] or isinstance(source, str):
                    ways.setdefault(end.type, set()).add(self._way(source, step, end))
        return ways

    def _way(self, source: TypeId | str, step: PathStep, end: _End) -> str:
        if end.copied:
            return "copied"
        if not end.pointed:
            return step.kind
        if not isinstance(source, str):
            return "pointed"
        pointee = self._layouts.pointee
        function = self._table.resolved(self._table.exports[source])
        if not isinstance(function, Function):
            return "handed out"
        # One that takes a pointer and returns it, as `operator=` does, allocates nothing.
        if end.type in map(pointee, function.parameters):
            return "pointed"
        if step.kind == "result":
            return "handed out"
        target = pointee(function.parameters[step.number - function.first_number])
        if target is not None and isinstance(self._table.types[target], Function):
            return "lent"  # to the caller's callback
        return "handed out" if target is not None and pointee(target) == end.type else "pointed"
