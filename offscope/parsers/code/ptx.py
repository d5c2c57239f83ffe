"""PTX. Its names hold positions: `$L__BB3_2` is in the fourth function, and registers are counted."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import repeat

from offscope.model import Body, Stub
from offscope.model.assembly import Assembly, Part
from offscope.names.stable import stable
from offscope.names.text import file_text
from offscope.parsers.code.graph import Bodies, CodePiece, digest, reached
from offscope.parsers.code.stubs import Step, step_of_call, stub_of
from offscope.parsers.window import Malformed, Window

_NAME = r"[A-Za-z_$%][\w$]*+"
_COMMENT = re.compile(r"/(?:/[^\n]*|\*.*?(?:\*/|\Z))", re.DOTALL)
_POSITION = re.compile(r"\.(?:loc|file)\s[^\n]*")
_DECLARATION = re.compile(
    rf"\.(?:(entry|func)\s*(?:\.attribute\s*\(.*?\)\s*\)\s*)?(?:\([^()]*\)\s*)?({_NAME})[^{{;]*+"
    rf"|(?:global|const|shared|local|texref|surfref|samplerref)(?:\s+\.\w+(?:\([^)]*\))?|\s+\d+)*+\s+({_NAME})[^;]*+"
    r"|section\s[^{]*+)"
)
_BRACE = re.compile(r"[{}]")
_BOUNDS = re.compile(r"\.(?:maxntid|reqntid|minnctapersm|maxnreg|maxclusterrank)[\d\s,]+")
_REGISTER_COUNTS = re.compile(r"\.reg\s[^;<]*<\d+>\s*;")
_WORD = re.compile(rf"(?<![\w.$%:])({_NAME})(?!\.)")
_LABEL = re.compile(rf"(?<![\w.$%:])({_NAME})\s*:(?!:)")
_LOCAL = re.compile(rf"\.(?:param|reg|local|shared)(?:\s*\.\w+|\s+\d+)*+\s+({_NAME})")
_REGISTER = re.compile(r"%(?!envreg|pm\d|clock64)[a-z]+\d+")
_STATEMENT = re.compile(rf"([{{}}])|({_NAME})\s*:(?!:)|(@\S+\s+)?([\w.:]+)([^;]*);")
_OPCODE = re.compile(r"[;{}:] ?(?:@\S+ )?([a-z#][\w.:]*+)(?<!:)")
_CLASSES = {
    "tensor": r"(wg)?mma\b|wmma\.mma|tcgen05\.mma",
    "fp64": r"(add|sub|mul|fma|mad|div|rcp|r?sqrt|min|max|setp)\..*f64",
    "local": r"(ld|st)\.(volatile\.)?local",
    "barrier": r"bar(rier)?\.(?!warp)",
    "atomic": r"(atom|red)\.",
    "wide": r"ld\.(?!param|local|shared|const).*(v4\.\w(32|64)|v2\.\w64|v8\.\w32|b128)$",
}
_PLAIN = re.compile(
    r"\.|(ld|st)\.(param|local)|(mov|cvta?|add|sub|mul|mad|and|x?or|not|sh[lr]|se[tl]p|min|max)\b"
)
_MASKED: dict[tuple[bytes, int], CodePiece[str]] = {}
_MOST_MASKED = 1 << 16
_STEPS = {"ret": Step.EXIT, "exit": Step.EXIT, "trap": Step.TRAP, "brkpt": Step.TRAP}


def stub(text: str, start: int) -> Stub | None:
    """Of the kernel whose opening brace is at `start`, in text without comments."""
    return stub_of(_steps(text, start))


def _steps(text: str, start: int) -> Iterator[Step]:
    depth, labels = 0, set()
    for found in _STATEMENT.finditer(text, start):
        brace, label, predicate, opcode, operands = found.groups()
        if brace and not (depth := depth + (1 if brace == "{" else -1)):
            return
        labels.add(label)
        if not opcode or _PLAIN.match(opcode):
            continue
        if predicate:
            yield Step.BRANCH
        if opcode.startswith("bra"):
            yield Step.WORK if operands.strip() in labels else Step.BRANCH  # a loop goes backwards
        elif opcode.startswith("call"):
            callee = re.match(rf"\s*(?:\([^)]*\)\s*,\s*)?({_NAME})", operands)
            yield step_of_call(callee[1] if callee else "")
        else:
            yield _STEPS.get(opcode, Step.WORK)


def _without_comments(text: str) -> str:
    return _COMMENT.sub("", _POSITION.sub("", text))


@cache
def _class_of(opcode: str) -> str | None:
    return next((name for name, start in _CLASSES.items() if re.match(start, opcode)), None)


class Ptx:
    def __init__(self, data: Window) -> None:
        self._text = _without_comments(file_text(data.copy()))
        self._pieces: dict[str, CodePiece[str]] = {}
        self._bodies = Bodies[str]()

    @cached_property
    def _declared(self) -> dict[str, str]:
        """The text of each function and variable. A definition wins over a declaration."""
        text, at, found = self._text, 0, {}
        while head := _DECLARATION.search(text, at):
            at = head.end()
            if has_body := not head[3] and text.startswith("{", at):
                at = _closing(text, at)
            name = head[2] or head[3]
            if name and (has_body or name not in found):
                found[name] = text[head.start() : at]
        return found

    def body(self, kernel: str) -> Body:
        if kernel not in self._declared:
            raise Malformed("the kernel's text was not found")
        return self._bodies.of(kernel, self.piece)

    def _tidy(self, name: str) -> str:
        """Without the counts of registers and the launch bounds."""
        return _BOUNDS.sub("", _REGISTER_COUNTS.sub("", self._declared[name]))

    def piece(self, name: str) -> CodePiece[str]:
        if name not in self._pieces:
            self._pieces[name] = self._piece(name)
        return self._pieces[name]

    def _piece(self, name: str) -> CodePiece[str]:
        # Most functions are the same in both builds, and each is masked only once.
        text = self._tidy(name)
        key = digest(text.encode(), name.encode()), len(text)
        if key not in _MASKED:
            if len(_MASKED) > _MOST_MASKED:
                _MASKED.clear()
            _MASKED[key] = _masked(name, text)
        piece = _MASKED[key]
        outer = [word for word in piece.refers if word in self._declared]
        # What is neither its own nor the module's is a word of the language, and counts as it is.
        words = " ".join("#" if word in self._declared else word for word in piece.refers)
        return piece._replace(digest=digest(piece.digest, words.encode()), refers=outer)

    def listing(self, kernel: str) -> Assembly:
        code, data = reached(kernel, self.piece)
        parts = [Part(name, _lines(self._tidy(name))) for name in code + data]
        words = (re.escape(name) + r"(?:_param_\d+)?" for name in code + data)
        names = rf"{_REGISTER.pattern}|\$L[\w$]+|__local_depot\d+|{'|'.join(words)}"
        return Assembly(parts, names)


def _masked(name: str, text: str) -> CodePiece[str]:
    """Its `refers` are all the words that it does not declare itself."""
    parts = _WORD.split(" ".join(text.split()))
    words = parts[1::2]
    counts = Counter(words)
    own = {name, *_LOCAL.findall(text)}
    for at in [at for at, rest in enumerate(parts[2::2]) if rest.startswith((":", " :"))]:
        own.add(words[at])
        if counts[words[at]] == 1:  # a label that nothing uses
            del counts[words[at]]
            parts[2 * at + 2] = parts[2 * at + 2].lstrip(": ")
    masks = {word: f"#{number}" for number, word in enumerate(counts)}
    parts[1::2] = map(masks.get, words, repeat(""))
    masked = "".join(parts)
    others = [word for word in counts if word not in own and not _REGISTER.fullmatch(word)]
    content = digest(masked.encode(), " ".join(map(masks.__getitem__, others)).encode())
    if masked.startswith((".entry", ".func")) and masked.endswith("}"):
        # An opcode without a dot, such as `ret`, was taken for a word.
        spelled = {masks[word]: word for word in others}
        found = _OPCODE.findall(masked)
        opcodes = [spelled.get(each, each) for each in found if each[0] != "#" or each in spelled]
        return CodePiece(
            content,
            others,
            opcodes=digest(" ".join(opcodes).encode()),
            length=len(opcodes),
            uses=frozenset(filter(None, map(_class_of, set(opcodes)))),
        )
    if "=" in text or text.startswith(".shared"):
        return CodePiece(content, others, is_data="=" in text)
    return CodePiece(digest(content, stable(name).encode()))


def _closing(text: str, start: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    raise Malformed("a function has no end")


def _lines(text: str) -> list[str]:
    """Without unused labels. A call is written over many lines, and a table on one."""
    uses = Counter(_WORD.findall(text))
    text = _LABEL.sub(lambda label: label[0] if uses[label[1]] > 1 else "", text)
    text = re.sub(r"\bcall\b[^;]*", lambda call: " ".join(call[0].split()), text)
    text = re.sub(r"((?:\w+, ){16})(?=\w+, )", "\\1\n", text)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]
