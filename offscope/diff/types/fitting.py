"""Whether a new type can stand for an old one. Bytes decide, never the names of types."""

import re
from collections import deque
from enum import IntEnum

from offscope.answers.types.layout import Layouts
from offscope.answers.types.spelling import spell
from offscope.diff.types.changes import Kind, TypeDifference
from offscope.model.types import (
    DEEPEST,
    Array,
    Composite,
    Enum,
    Function,
    Pointer,
    Scalar,
    Type,
    TypeId,
    Unknown,
    Void,
    is_source_file,
)

Pair = tuple[TypeId, TypeId]

_INLINE_NAMESPACE = re.compile(r"(?<=::)(__\w+|_V\d+)::")
_BUILTIN_WORDS = ("double", "float", "char", "short", "long", "bool", "int")
_BUILTIN = re.compile(rf"(?:\b(?:unsigned|signed|{'|'.join(_BUILTIN_WORDS)})\b ?)+")
_CAST = re.compile(r"\([\w ]+\)(?=['\d-])")


class Agreement(IntEnum):
    SAME = 0
    REINTERPRETED = 1  # the same bytes, as with another signedness
    LONGER = 2  # an array with more of the same elements
    DIFFERENT = 3


class Fitter:
    """Follows two types in step, as far as the composites and enums at their ends.

    Those are taken to fit, and go into `pending`: a difference inside one is reported for that
    type, once, and not for each place that uses it.
    """

    def __init__(self, old: Layouts, new: Layouts) -> None:
        self.old, self.new = old, new
        self.pending: deque[Pair] = deque()
        self.passed: set[Pair] = set()  # composites that a function takes or returns by value
        self.unchecked: set[str] = set()
        self._seen: set[Pair] = set()
        self._fits: dict[tuple[TypeId, TypeId, bool], Agreement] = {}
        self._depth = 0

    def pair(self, old: TypeId, new: TypeId) -> None:
        if (old, new) not in self._seen:
            self._seen.add((old, new))
            self.pending.append((old, new))

    def spelled(self, old: TypeId, new: TypeId) -> tuple[str, str]:
        """With their typedefs, unless those hide the difference."""
        texts = spell(self.old.table, old), spell(self.new.table, new)
        if texts[0] != texts[1]:
            return texts
        before = spell(self.old.table, old, typedefs=False)
        after = spell(self.new.table, new, typedefs=False)
        return before, after

    def fit(self, old: TypeId, new: TypeId, pointed: bool = False) -> Agreement:
        key = self.old.table.resolve(old), self.new.table.resolve(new), pointed
        if key not in self._fits:
            # Only through template arguments can a damaged table lead in a circle, or this deep.
            self._fits[key] = Agreement.SAME
            if self._depth <= DEEPEST:
                self._depth += 1
                self._fits[key] = self._fit(*key)
                self._depth -= 1
        return self._fits[key]

    def _fit(self, old: TypeId, new: TypeId, pointed: bool) -> Agreement:
        before, after = self.old.table.types[old], self.new.table.types[new]
        match before, after:
            case (Unknown(), _) | (_, Unknown()) | (Void(), Void()):
                return Agreement.SAME
            case (Void(), _) | (_, Void()):
                return Agreement.SAME if pointed else Agreement.DIFFERENT
            case Pointer(), Pointer():
                fit = self.fit(before.target, after.target, pointed=True)
                return Agreement.DIFFERENT if fit is Agreement.LONGER else fit
            case Array(), Array():
                return self._arrays(before, after)
            case Function(), Function():
                kinds = {found.kind for found in self.signature(before, after)}
                if kinds - {Kind.REINTERPRETED}:
                    return Agreement.DIFFERENT
                return Agreement.REINTERPRETED if kinds else Agreement.SAME
            case (Function(), _) | (_, Function()):
                return Agreement.DIFFERENT
            case Pointer(), _ if _is_indirection(self.old.table.resolved(before.target), after):
                return Agreement.DIFFERENT
            case _, Pointer() if _is_indirection(self.new.table.resolved(after.target), before):
                return Agreement.DIFFERENT
            case (Composite(), Composite()) | (Enum(), Enum()):
                return self._named(old, new, pointed)
            case Scalar(), Scalar() if before.size == after.size:
                # Whether a plain char is signed depends on the processor, and rarely matters.
                is_char = "char" in (before.name, after.name)
                if before.encoding == after.encoding or is_char:
                    return Agreement.SAME
        return self._by_bytes(old, new)

    def _arrays(self, before: Array, after: Array) -> Agreement:
        fit = self.fit(before.element, after.element)
        if fit >= Agreement.LONGER or 0 < after.length < before.length:
            return Agreement.DIFFERENT
        return Agreement.LONGER if 0 < before.length < after.length else fit

    def _by_bytes(self, old: TypeId, new: TypeId) -> Agreement:
        """For types of different kinds, such as an integer that is now wrapped in a struct."""
        sizes = self.old.table.size_of(old), self.new.table.size_of(new)
        if None in sizes:
            return Agreement.SAME
        before, after = self.old.leaves(old), self.new.leaves(new)
        if sizes[0] != sizes[1] or before is None or after is None:
            return Agreement.DIFFERENT
        if before <= after and not self._has_moved_namesake(old, new):
            return Agreement.REINTERPRETED
        return Agreement.DIFFERENT

    def _has_moved_namesake(self, old: TypeId, new: TypeId) -> bool:
        """Whether two structs with the same kinds of bytes keep a member of one name apart."""
        before, after = self.old.composite(old), self.new.composite(new)
        if not before or not after:
            return False
        offsets = {field.name: field.offset for field in self.new.fields(after)}
        return any(offsets.get(f.name, f.offset) != f.offset for f in self.old.fields(before))

    def _named(self, old: TypeId, new: TypeId, pointed: bool) -> Agreement:
        before, after = self.old.table.types[old], self.new.table.types[new]
        assert isinstance(before, Composite | Enum)
        assert isinstance(after, Composite | Enum)
        if before.name != after.name and before.name and after.name:
            if pointed and is_source_file(before.file):
                pass  # What no user can see may become anything; its exposure says so.
            elif self._are_other_templates(before, after):
                return Agreement.DIFFERENT
            elif before.name in self.new.by_name or after.name in self.old.by_name:
                return self._by_bytes(old, new)  # It is another type, and not a renamed one.
        if before.size is not None and after.size is not None:
            self.pair(old, new)
            return Agreement.SAME
        # In C, a struct that the old side only declares is opaque, which is no lack.
        is_lacking = before.size is not None or self.old.table.cxx
        if is_lacking and not (before.system or after.system or is_reserved_name(before.name)):
            self.unchecked.add(before.name)
        return Agreement.SAME

    def _are_other_templates(self, before: Composite | Enum, after: Composite | Enum) -> bool:
        """Compilers spell one instance differently, so its arguments are compared as types."""
        if not isinstance(before, Composite) or not isinstance(after, Composite):
            return False
        templates = [_INLINE_NAMESPACE.sub("", c.name.partition("<")[0]) for c in (before, after)]
        if templates[0] != templates[1]:
            is_foreign = all(each.system or each.size is None for each in (before, after))
            return is_foreign and all(name.startswith("std::") for name in templates)
        if before.size is None or after.size is None:
            # A declaration has no arguments, but its name still shows the built-in types among them.
            kinds = _builtin_kinds(before.name), _builtin_kinds(after.name)
            return all(kinds) and kinds[0] != kinds[1]
        arguments = zip(before.arguments, after.arguments, strict=False)
        return any(self.fit(old, new, pointed=True) >= Agreement.LONGER for old, new in arguments)

    def signature(self, before: Function, after: Function) -> list[TypeDifference]:
        found: list[TypeDifference] = []
        conventions = before.convention, after.convention
        if None not in conventions and conventions[0] != conventions[1]:
            found.append(TypeDifference(Kind.CONVENTION, "", *conventions))
        if isinstance(self.old.table.resolved(before.result), Void) and self._is_word(after.result):
            texts = self.spelled(before.result, after.result)
            found.append(TypeDifference(Kind.RESULT_ADDED, "", *texts))
        else:
            found += self._passing(Kind.RESULT, "", before.result, after.result)
        if not before.has_prototype or not after.has_prototype:
            return found

        counts = len(before.parameters) - before.is_method, len(after.parameters) - after.is_method
        if before.is_method != after.is_method:
            # Without other parameters, a `this` that is passed and not read does no harm.
            if after.is_method or after.parameters:
                was, now = not before.is_method, not after.is_method
                found.append(TypeDifference(Kind.STATIC, "", was, now))
            return found
        if counts[0] != counts[1]:
            kind = Kind.PARAMETERS_ADDED if counts[0] < counts[1] else Kind.PARAMETERS_REMOVED
            found.append(TypeDifference(kind, "", *counts))
        elif before.variadic != after.variadic:
            found.append(TypeDifference(Kind.VARIADIC, "", before.variadic, after.variadic))
        # After an added parameter, which of the others is which cannot be told.
        if counts[0] >= counts[1]:
            pairs = zip(before.parameters, after.parameters, strict=False)
            for number, (old, new) in enumerate(pairs, before.first_number):
                found += self._passing(Kind.PARAMETER, str(number), old, new)
        return found

    def _is_word(self, index: TypeId) -> bool:
        """Whether a result comes back in a register, which an old caller just ignores."""
        found = self.new.table.resolved(index)
        if isinstance(found, Scalar):
            return found.encoding in ("signed", "unsigned") or found.size <= 8
        return isinstance(found, Pointer | Enum)

    def _passing(self, kind: Kind, subject: str, old: TypeId, new: TypeId) -> list[TypeDifference]:
        fit = self.fit(old, new)
        pair = self.old.table.resolve(old), self.new.table.resolve(new)
        if pair in self._seen:
            # A large result comes back through a hidden pointer, whatever its class is like.
            if kind is not Kind.RESULT or self.old.fits_registers(pair[0]):
                self.passed.add(pair)
        elif fit is Agreement.REINTERPRETED and _route(self.old, pair[0]) != _route(
            self.new, pair[1]
        ):
            fit = Agreement.DIFFERENT
        if fit is Agreement.SAME:
            return []
        kind = Kind.REINTERPRETED if fit is Agreement.REINTERPRETED else kind
        return [TypeDifference(kind, subject, *self.spelled(old, new))]

    def symbol(self, old: TypeId, new: TypeId) -> list[TypeDifference]:
        """The differences in an exported function's or variable's own type."""
        before, after = self.old.table.resolved(old), self.new.table.resolved(new)
        if isinstance(before, Function) and isinstance(after, Function):
            return self.signature(before, after)
        kinds = {
            Agreement.REINTERPRETED: Kind.REINTERPRETED,
            Agreement.LONGER: Kind.VARIABLE_LONGER,
            Agreement.DIFFERENT: Kind.VARIABLE,
        }
        fit = self.fit(old, new)
        kind = kinds.get(fit)
        if fit < Agreement.LONGER and self.new.is_const(new) and not self.old.is_const(old):
            kind = Kind.VARIABLE_CONST
        return [TypeDifference(kind, "", *self.spelled(old, new))] if kind else []


def is_reserved_name(name: str) -> bool:
    """A declaration names no file, so only its name shows that it is the system's."""
    return name.startswith(("std::", "_"))


def _builtin_kinds(name: str) -> set[str]:
    """One word for each, since GCC writes `long unsigned int` where clang writes `unsigned long`."""
    types = (found.split() for found in _BUILTIN.findall(_CAST.sub("", name)))
    return {next((word for word in _BUILTIN_WORDS if word in words), "int") for words in types}


def _is_indirection(pointee: Type, other: Type) -> bool:
    """Whether one side has a value where the other has the address of one.

    An integer may well stand for `void *` or for a pointer to a struct, since those are handles.
    """
    if isinstance(pointee, Composite):
        return isinstance(other, Composite) and other.name == pointee.name
    return isinstance(pointee, Scalar | Enum | Pointer) and isinstance(other, Scalar | Enum)


def _route(layouts: Layouts, index: TypeId) -> tuple[bool, tuple[str, ...] | None]:
    """The same bytes may still travel in other registers, or through a hidden pointer."""
    return bool(layouts.by_reference(index)), layouts.registers(index)
