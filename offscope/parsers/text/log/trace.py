"""Follows temporary files through a log, from each sycl-post-link run to its link output.

Position means nothing: parallel builds interleave their lines, and the tool's own line names
neither its target nor the library that it is for.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from ntpath import basename
from typing import NamedTuple

from offscope.parsers.base import shared_values
from offscope.parsers.text.log import arguments, wrapper_message
from offscope.parsers.text.log.lines import HEX, Clipped, Release, lines, words
from offscope.parsers.window import Window

_DRIVERS = "icpx icx icx-cl icx-cc dpcpp dpcpp-cl clang++ clang clang-cl mpiicpx mpiicx".split()
_LINKERS = "ld ld.bfd ld.gold ld.lld ld.mold lld-link link xild xilink".split()
_OTHERS = """sycl-post-link clang-linker-wrapper clang-offload-wrapper clang-offload-bundler llc lld
    llvm-link llvm-foreach llvm-spirv spirv-to-ir-wrapper file-table-tform ocloc ptxas""".split()
_NAMES = "|".join(map(re.escape, _DRIVERS + _LINKERS + _OTHERS))
_PROGRAM = re.compile(
    rf'(?:^|[\s"/\\])(?:\w+-\w+-\w+-)??({_NAMES})(?:-\d+)?(?:\.exe|\.EXE)?"?\s+(?=["@/-]|\S*[./\\]\w)'
)
_TEMPORARY = re.compile(rf"-{HEX}\.[a-z]+")
_FOLDER = re.compile(rf"-{HEX}[0-9a-f]{{4}}[/\\]")
_OUTPUT = re.compile(
    r'-(?:o|outputs?|-output-file|-create|-out-file-list)"?[= ]"?'
    r'(?:[^" ]| (?![-/]|\w:))*?(-[0-9a-f]{6}\.[a-z]+)'
)
_TRIPLE = r"(spirv?(?:32|64)?(?:_\w+)?|nvptx64|amdgcn|native_cpu)"
_EXTRACTED = rf"-{_TRIPLE}-(?:unknown-unknown|nvidia-cuda|amd-amdhsa|unknown-linux-gnu)-([\w:+.]*)"
_DEVICE_INPUT = re.compile(rf"{_EXTRACTED}-[0-9a-f]{{6}}\.")
_LIBRARY_SUFFIX = re.compile(rf"(?:\.new)?(?:(?:{_EXTRACTED})?(?:-[0-9a-f]{{6}})+)?\.\w+$")
_ARCH = re.compile(r'[" ]-(?:device|-gpu-name|target-cpu)"? "?([\w.,:+*-]+)')
_SECOND_COMMAND = re.compile(rf' "(?<! -- ")(?<!"--" ")(?:/|\w:)[^"]*[/\\](?:{_NAMES})(?:\.exe)?" ')
_LINKED_FILE = re.compile(r'\.(?:bc|o|obj|cubin|txt)(?=[" ]|$)')
_OUTPUT_FLAG = re.compile(r'(?:^| )"?(?:-o"? |[-/](?:out|OUT):)')
_TIME_STAMP = re.compile(r"^\d{4}-\S+Z ")
_UNDEFINED = re.compile(r"Undefined function (\S+) found in")
_NOT_LINKING = {"-c", "/c", "-E", "-S", "-cc1", "-fsyntax-only", "-fsycl-device-only", "-M", "-MM"}
_FLAG = re.compile(
    r"[-/](f(no-)?sycl|fi?openmp|foffload|-offload|X(s|device)|O[\dszgf]|g\d?$|Wl,--?sycl)"
)
_REMEMBERED = 100_000  # temporary files; each is used soon after it is made


@dataclass(slots=True, eq=False)
class Run:
    arguments: arguments.Arguments
    version: str | None
    table: str  # the name of its output, without the random part
    driver: str | None = None
    output: str | None = None
    kind: str | None = None
    target: str | None = None
    arch: str | None = None
    libraries: tuple[str, ...] | None = None
    compile_options: str | None = None
    link_options: str | None = None
    undefined: tuple[str, ...] = ()


class WrapperLine(NamedTuple):
    output: str
    words: list[str]
    version: str | None


class _Flow(NamedTuple):
    """What is known of a temporary file."""

    runs: tuple[Run, ...] = ()
    device: tuple[str, str] | None = None  # the new driver names target and arch in its files
    libraries: tuple[str, ...] | None = None
    merged: tuple[str, ...] = ()  # libraries that were linked into one file first


@dataclass
class Log:
    runs: list[Run] = field(default_factory=list)
    wrappers: list[WrapperLine] = field(default_factory=list)
    flags: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of driver lines, by output
    linked: set[str] = field(default_factory=set)  # outputs whose host link is in the log
    unread_messages: dict[str, str] = field(default_factory=dict)  # by output, what is the matter
    offloads: bool = False  # it mentions a SYCL compilation
    clipped: str = ""  # the words with which a CI service said that it dropped lines
    plumbing: bool = False  # it has the tools' lines, not only those of sycl-post-link


def trace(data: Window) -> Log:
    tracer = _Tracer()
    for line in lines(data):
        tracer.line(line)
    tracer.finish()
    return tracer.log


def output_of(argv: list[str]) -> str | None:
    for index, word in enumerate(argv):
        following = argv[index + 1] if index + 1 < len(argv) else ""
        if word == "-o":
            return following
        if word[1:5].lower() == "out:":
            return word[5:]
        if word[:3] in ("-Fe", "/Fe"):
            return word[3:].lstrip(":") or following
    return None


def _program(line: str) -> re.Match[str] | None:
    """The drivers quote the program, which saves trying every word for it."""
    quote = line.find('" ')
    start = line.rfind("/", 0, quote) if line.find(" -", 0, quote) < 0 < quote else -1
    return (start >= 0 and _PROGRAM.match(line, start)) or _PROGRAM.search(line)


def _link_output(text: str) -> str | None:
    found = _OUTPUT_FLAG.search(text)
    return output_of(words(text[found.start() : found.end() + 1024])) if found else None


def _arguments(text: str) -> arguments.Arguments:
    """The options come first and the files last, so thousands of links share the first part."""
    head, found, tail = text.rpartition(' "-o" ' if text[:1] == '"' else " -o ")
    files = words(tail)
    if not found or len(files) != 2 or "," in files[0] or files[1][:1] in "-@":
        return arguments.parse(words(text))
    parsed = _options(head)
    return parsed._replace(outputs=[*parsed.outputs, files[0]], inputs=[*parsed.inputs, files[1]])


@shared_values
def _options(text: str) -> arguments.Arguments:
    return arguments.parse(words(text))


def _folder(line: str) -> str:
    """The old driver gives each link a folder, which tells equal file names apart."""
    found = _FOLDER.search(line)
    return found[0][1:-1] if found else ""


def _output_stem(text: str) -> str | None:
    """`libk.so` for `-o /tmp/libk.so-1a2b3c.table`. Unquoted, the name may hold spaces."""
    found = _OUTPUT.search(text)
    return re.split(r'[/\\",=]|^-\w+ ', text[found.start() : found.start(1)])[-1] if found else None


@lru_cache(maxsize=4096)
def library_name(name: str) -> str:
    return _LIBRARY_SUFFIX.sub("", name)


@lru_cache(maxsize=256)
def _libraries(text: str) -> tuple[str, ...]:
    files = (word for word in text.replace('"', " ").split() if _LINKED_FILE.search(word[-8:]))
    return _shared(tuple(sorted({library_name(basename(name)) for name in files})))


@lru_cache(maxsize=256)
def _shared(items: tuple[str, ...]) -> tuple[str, ...]:
    return items


class _Tracer:
    def __init__(self) -> None:
        self.log = Log()
        self._version: str | None = None
        self._flows: dict[str, _Flow] = {}
        self._read_by: dict[str, Run] = {}
        self._latest: dict[str, Run] = {}  # the new driver's last run for each output
        self._wrapping = ""  # the output that the wrapper last spoke of
        self._torn: list[tuple[str, bool]] = []  # starts of lines, and whether each was acted on

    def line(self, line: str | Release | Clipped) -> None:
        if isinstance(line, Release):
            self._version = line.version
            return
        if isinstance(line, Clipped):
            self.log.clipped = line.notice.strip("[. ")
            return
        if "Undefined function" in line or "offload-wrapper: " in line:
            self._message(line, _folder(line))
            return
        found = _program(line)
        # Under `make -j` one command can break into another's line, whose rest comes later.
        while found and (second := _SECOND_COMMAND.search(line, found.end())):
            start, line = line[: second.start()], line[second.start() :]
            done = found[1] != "sycl-post-link" or len(_TEMPORARY.findall(start)) > 1
            if done:
                self._command(start, found)
            self._torn.append((start, done))
            found = _program(line)
        if not found and self._torn and _TEMPORARY.search(line):
            start, done = self._torn.pop()
            if not done or "sycl-post-link" not in start:
                line = start + _TIME_STAMP.sub("", line)
                found = _program(line)
        self._command(line, found)

    def finish(self) -> None:
        for start, done in self._torn:
            if not done:
                self._command(start, _program(start))

    def _command(self, line: str, found: re.Match[str] | None) -> None:
        folder = _folder(line)
        nested = bool(found and found[1] == "llvm-foreach")
        if nested:
            found = _PROGRAM.search(line, max(line.find(" -- "), line.find('"--"'), 0) + 3)
        program, rest = (found[1], line[found.end() :]) if found else ("", line)
        if program == "clang-offload-bundler" and "-unbundle" in rest:
            self.log.plumbing = True  # and nothing flows into it
        elif program == "sycl-post-link":
            self._post_link(rest, folder)
        elif program == "clang-linker-wrapper":
            self._wrapper(rest)
        elif (
            program in _DRIVERS
            and "-cc1" not in rest[:8]
            and re.search(r"[-/]fsycl|-fopenmp-targets", rest)
        ):
            self._driver(rest)
        else:
            self._step(
                program, line if nested else rest, folder, program in _LINKERS and not nested
            )

    def _inputs(self, text: str, folder: str, outputs: list[str]) -> list[_Flow]:
        found = []
        for name in dict.fromkeys(_TEMPORARY.findall(text)):
            if name not in outputs and (flow := self._flows.get(folder + name)):
                found.append(flow)
        return found

    def _made(self, names: list[str], folder: str, flow: _Flow) -> None:
        for name in names:
            self._flows.pop(folder + name, None)
            if any(flow):
                self._flows[folder + name] = flow

    def _forget_old_files(self) -> None:
        for table in (self._flows, self._read_by):
            if len(table) > _REMEMBERED:
                for key in list(islice(table, _REMEMBERED // 2)):
                    del table[key]

    def _post_link(self, rest: str, folder: str) -> None:
        outputs = _OUTPUT.findall(rest)
        inputs = self._inputs(rest, folder, outputs)
        parsed = _arguments(rest)
        table = _output_stem(rest) or basename(next(iter(parsed.outputs), "")).partition(".")[0]
        run = Run(parsed, self._version, table)
        run.libraries = next(
            (flow.libraries for flow in inputs if flow.libraries is not None), None
        )
        if device := next((flow.device for flow in inputs if flow.device), None):
            run.driver, run.output, run.target = "new", table, device[0]
            run.arch = device[1] if device[1] not in ("", "generic") else None
            self._latest[table] = run
        self.log.runs.append(run)
        self._forget_old_files()
        for name in _TEMPORARY.findall(rest):
            self._read_by[folder + name] = run
        self._made(outputs, folder, _Flow((run,)))

    def _step(self, program: str, text: str, folder: str, linker: bool) -> None:
        outputs = [] if linker else _OUTPUT.findall(text)
        inputs = self._inputs(text, folder, outputs)
        self.log.plumbing |= bool(program)
        runs = inputs[0].runs if inputs else ()
        if len(inputs) > 1:
            runs = tuple(dict.fromkeys(run for flow in inputs for run in flow.runs))
        if not outputs:
            # The host linker, or the last step of `-fsycl-link`.
            if (linker or runs) and (output := _link_output(text)):
                self.log.linked.add(basename(output))
                for run in runs:
                    if run.driver != "new":
                        run.output = output
            return
        if runs:
            self._describe(runs, program, text)
            self._made(outputs, folder, _Flow(runs))
            return
        # The new driver's later steps share no file with the table, only the output's name.
        if program == "ocloc" and (latest := self._latest.get(_output_stem(text) or "")):
            self._describe((latest,), program, text)
        found = (
            _DEVICE_INPUT.search(text) if program in ("spirv-to-ir-wrapper", "llvm-link") else None
        )
        device = next((flow.device for flow in inputs if flow.device), None)
        flow = _Flow(
            device=device or ((found[1], found[2]) if found else None),
            libraries=next((f.libraries for f in inputs if f.libraries is not None), None),
        )
        if program == "llvm-link":
            flow = self._linked(flow, text, inputs)
        self._made(outputs, folder, flow)

    def _linked(self, flow: _Flow, text: str, inputs: list[_Flow]) -> _Flow:
        text = text[text.rfind("llvm-link") + 1 :] if "-out-file-list" in text else text
        text = re.split(r' "?-o"? ', text, maxsplit=1)[0]
        if "-only-needed" in text:
            # The first file is the user's code, and has another name in every link.
            first = _LINKED_FILE.search(text)
            names = _libraries(text[first.end() :] if first else "")
            if extra := [*(flow.libraries or ()), *(n for source in inputs for n in source.merged)]:
                names = _shared(tuple(sorted({*names, *extra})))
            return flow._replace(libraries=names)
        if "/libsycl-" in text or "\\libsycl-" in text:
            return flow._replace(merged=_libraries(text))
        return flow

    @staticmethod
    def _describe(runs: tuple[Run, ...], program: str, text: str) -> None:
        if program == "clang-offload-wrapper":
            given = dict(
                word.lstrip("-").partition("=")[::2] for word in words(text) if "=" in word
            )
            for run in runs:
                if run.target is None:
                    run.driver, run.kind, run.target = "old", given.get("kind"), given.get("target")
                    run.compile_options = given.get("compile-opts", "")
                    run.link_options = given.get("link-opts", "")
        elif program in ("ocloc", "ptxas", "clang") and (arch := _ARCH.search(text)):
            for run in runs:
                if program == "ocloc" or (
                    run.target is None and arch[1].startswith(("sm_", "gfx"))
                ):
                    run.arch = run.arch or arch[1]

    def _message(self, line: str, folder: str) -> None:
        if found := _UNDEFINED.search(line):
            for name in _TEMPORARY.findall(line, found.end())[-1:]:
                if (run := self._read_by.get(folder + name)) and found[1] not in run.undefined[
                    -64:
                ]:
                    run.undefined += (found[1],)
        elif text := wrapper_message.text_in(line):
            self._wrapper_message(text)

    def _wrapper_message(self, text: str) -> None:
        message = wrapper_message.parse(text)
        if not message:
            output = self._wrapping or next(reversed(self._latest), "the link")
            why = f'offscope does not understand the message "offload-wrapper: {text[:100]}"'
            self.log.unread_messages.setdefault(output, why)
            return
        self._wrapping = message.output or self._wrapping
        if message.options and (run := self._latest.get(self._wrapping)):
            run.compile_options, run.link_options = message.options
        elif message.options and any(message.options):
            why = (
                "the wrapper gives options for its images, but no sycl-post-link run goes with them"
            )
            self.log.unread_messages.setdefault(self._wrapping or "the link", why)

    def _wrapper(self, rest: str) -> None:
        if "-sycl" in rest or "@" in rest:
            argv = words(rest)
            kept = [word for word in argv if word.startswith(("-sycl", "--", "@"))]
            output = output_of(argv) or "a.out"
            self.log.wrappers.append(WrapperLine(output, list(_shared(tuple(kept))), self._version))

    def _driver(self, rest: str) -> None:
        self.log.offloads = True
        if " -c " in rest:
            return
        argv = words(re.split(r" (?:&&|\|\||;) ", rest, maxsplit=1)[0], shell=True)
        if _NOT_LINKING.isdisjoint(argv):
            flags = [
                f"{word} {following}" if word.startswith("-X") else word
                for word, following, before in zip(argv, [*argv[1:], ""], ["", *argv], strict=False)
                if _FLAG.match(word) and not before.startswith("-X")
            ]
            self.log.flags[basename(output_of(argv) or "a.out")] = _shared(tuple(flags))
