"""The structure of a name: its scope, its parameters, and the group that it belongs to."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from offscope.names.cells import cell_width, clipped
from offscope.names.demangle import readable

# Text whose brackets or spaces are part of one word.
_ATOM = re.compile(
    r"\(anonymous namespace\)|`[^`']*'|\boperator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?| [^(]+)"
)
_STANDARD = ("std", "__gnu_cxx", "__cxxabiv1")
_OTHER_NAMESPACE = rf"(?<![\w:>])(?!(?:{'|'.join(_STANDARD)})::)\w++::"
_BRACKET = re.compile(r"[<>(){}]")
_SPECIAL = re.compile(r"(?:[A-Za-z-]+ ){1,3}(?:for|to) ")  # `vtable for `, `non-virtual thunk to `
_ITANIUM_SCOPE = re.compile(
    r"__?Z(?:T[VISTCHW]|G[VR]|T[hv](?:n?\d+_)+|GT[tn]|Z)*[PK]*(?:(N)[rVKRO]*)?(?:(S[tabsiod])|(\d{1,4}))"
)
_MSVC_SCOPE = re.compile(r"\?(?:\?_?[0-9A-Z]|\w+@)(?:\w+@)*?([A-Za-z_]\w*)@@")
_PREFIX = re.compile(r"_*(?:[A-Za-z0-9]+_|[A-Z]{2,}(?=[A-Z][a-z])|[A-Z]*[a-z]+(?=[A-Z]))")
_QUALIFIER = re.compile(r"(?:\b\w+|\(anonymous namespace\))::")
_CAST = re.compile(r"\(\w+\)(?=-?\d)")
_WRAPPER = re.compile(r"(?:[\w:]*::)?(?:RoundedRangeKernel(?:WithKH)?|__pf_kernel_wrapper)<")


class Parts(NamedTuple):
    scope: str  # `llvm::Module`
    base: str  # `dump`, with any template arguments
    parameters: str  # `(int) const`; empty for data and C names
    special: str = ""  # `vtable for `


def outline(text: str) -> str:
    """`text` with all that is inside brackets blanked, so that what is left can be searched."""
    if "operator" in text or "(anon" in text or "`" in text:
        text = _ATOM.sub(lambda found: "_" * len(found[0]), text)
    pieces, depth, start = [], 0, 0
    for found in _BRACKET.finditer(text):
        if found[0] in "<({":
            depth += 1
            if depth == 1:
                pieces.append(text[start : (start := found.end())])
        elif depth:
            depth -= 1
            if not depth:
                pieces.append("_" * (found.start() - start))
                start = found.start()
    return "".join(pieces) + ("_" * (len(text) - start) if depth else text[start:])


@cache
def _ordinary() -> Callable[[str], re.Match[str] | None]:
    """Nine names in ten, at the speed of one regular expression."""
    inside = "[^<>]*+"
    for _ in range(6):
        inside = f"[^<>]*+(?:<{inside}>[^<>]*+)*+"
    word = rf"[\w~]++(?:<{inside}>)?+"
    qualified = f"{word}(?:::{word})*+"
    # Only a template's name has a return type, so most names never try the second way.
    name = rf"((?:{word}::)*+)({word})(\(.*|)"
    return re.compile(rf"((?:{_SPECIAL.pattern})?+)(?:{qualified}[*&]*+ )*?{name}").fullmatch


def parts(text: str) -> Parts:
    """Of a readable name. A return type is dropped."""
    if (
        ")::" not in text
        and "const::" not in text
        and "operator" not in text
        and (found := _ordinary()(text))
    ):
        return Parts(found[2][:-2], found[3], found[4], found[1])
    special = ""
    if found := _SPECIAL.match(text):
        special, text = found[0], text[found.end() :]
    # What is local to a const member function has a space in its scope.
    shape = outline(text).replace(") const::", ")______::")
    end = shape.rfind("(")
    if end < 0 or "::" in shape[end:]:
        end = len(text)
    start = (
        max(shape.rfind(" ", 0, end), shape.rfind("*", 0, end - 2), shape.rfind("&", 0, end - 2))
        + 1
    )
    split = shape.rfind("::", start, end)
    if split < 0:
        return Parts("", text[start:end], text[end:], special)
    return Parts(text[start:split], text[split + 2 : end], text[end:], special)


def arguments(text: str) -> list[str]:
    """What is between the first brackets of `text`, split at its own commas."""
    shape = outline(text)
    opened = _BRACKET.search(shape)
    closed = opened and _BRACKET.search(shape, opened.end())
    if not opened or not closed:
        return []
    inner = text[opened.end() : closed.start()]
    commas = [-1, *(m.start() for m in re.finditer(",", outline(inner))), len(inner)]
    found = [inner[a + 1 : b].strip() for a, b in pairwise(commas)]
    return [item for item in found if item not in ("", "void")]


@lru_cache(maxsize=1 << 17)  # Roles, leaks and groups each ask.
def namespace(name: str) -> str | None:
    """The outermost scope of a raw name, never that of a parameter. None for a C name."""
    if found := _ITANIUM_SCOPE.match(name):
        if found[2]:
            return "std"
        first = name[found.end() : found.end() + int(found[3])]
        return first if found[1] or name.startswith(("_ZTV", "_ZTI", "_ZTS")) else ""
    if not name.startswith(("?", "_Z", "__Z")):
        return None
    if "$" not in name and (found := _MSVC_SCOPE.match(name)):
        return found[1]
    return re.split(r"::|<", parts(readable(name)).scope, maxsplit=1)[0]


def only_standard(name: str) -> bool:
    """Whether a C++ name is of the standard library, with no other library's types in it."""
    if namespace(name) not in _STANDARD and not re.fullmatch(r"_ZT[IS][PK]*D?[a-z]", name):
        return False
    return not re.search(_OTHER_NAMESPACE, readable(name))


def group(name: str) -> str:
    """`llvm::`, `pocl_*` or `cl*`."""
    scope = namespace(name)
    if scope is not None:
        return f"{scope}::" if scope else "(global C++)"
    if name.startswith("#"):
        return "(ordinal only)"
    found = _PREFIX.match(name)
    return f"{found[0]}*" if found else "(other)"


def unwrapped(text: str) -> str:
    """The kernel that a SYCL range-rounding wrapper stands for; any other name as it is."""
    if not _WRAPPER.match(text) or not (inner := arguments(text)):
        return text
    return inner[-1]


@lru_cache(maxsize=1 << 16)
def template(text: str) -> str:
    """`scale<>` for `void ns::scale<double>(double*)`."""
    scope, base, _, _ = parts(unwrapped(text))
    if scope and base.startswith(("'lambda", "{lambda", "operator()")):
        return f"{template(scope)} lambda"
    return f"{base.partition('<')[0]}<>" if base.endswith(">") else base


@lru_cache(maxsize=4096)
def shortened(text: str, width: int) -> str:
    """Drop what says least first: inner qualifiers, parameters, outer scopes, template arguments."""
    if cell_width(text) <= width:
        return text
    if "::" in text or "<" in text or "(" in text:
        scope, base, parameters, special = parts(text)
        owner = f"{scope}::" if scope else ""
        last = f"{_folded(parts(scope).base)}::" if scope else ""
        plain, given = _CAST.sub("", _QUALIFIER.sub("", base)), _QUALIFIER.sub("", parameters)
        brief = _folded(given)
        attempts = [owner + base + parameters, _folded(owner) + plain + given, last + plain + given]
        attempts += [last + plain + brief, plain + brief]
        # A kernel's template arguments are all that tells it from its neighbours.
        if len(_folded(plain)) + len(special) + 8 > width or last.endswith(">::"):
            attempts[4:] = [last + _folded(plain) + brief, _folded(plain) + brief]
        text = next(
            (special + a for a in attempts if cell_width(special + a) <= width),
            special + attempts[-1],
        )
    return text if cell_width(text) <= width else f"{clipped(text, max(width - 1, 0))}…"


def _folded(text: str, brackets: str = "<(") -> str:
    pieces, at = [], 0
    for found in re.finditer(rf"[{brackets}](_{{4,}})[>)]", outline(text)):
        pieces += [text[at : found.start(1)], "…"]
        at = found.end(1)
    return "".join(pieces) + text[at:]
