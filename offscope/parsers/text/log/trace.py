"""Follows temporary files through a log, from each sycl-post-link run to its link output.

Position means nothing: parallel builds interleave their lines, and the tool's own line names
neither its target nor the library that it is for.
"""

import re
from itertools import islice
from ntpath import basename
from typing import NamedTuple

from offscope.parsers.text.log import wrapper_message
from offscope.parsers.text.log.commands import (
    DEVICE_INPUT,
    DRIVERS,
    LINKED_FILE,
    LINKERS,
    OUTPUT,
    PROGRAM,
    SECOND_COMMAND,
    TEMPORARY,
    interned,
    libraries_in,
    link_folder,
    link_output,
    output_of,
    output_stem,
    post_link_arguments,
    program_in,
)
from offscope.parsers.text.log.lines import Clipped, Release, lines, words
from offscope.parsers.text.log.records import Log, Run, WrapperLine
from offscope.parsers.window import Window

_ARCH = re.compile(r'[" ]-(?:device|-gpu-name|target-cpu)"? "?([\w.,:+*-]+)')
_TIME_STAMP = re.compile(r"^\d{4}-\S+Z ")
_UNDEFINED = re.compile(r"Undefined function (\S+) found in")
_NOT_LINKING = {"-c", "/c", "-E", "-S", "-cc1", "-fsyntax-only", "-fsycl-device-only", "-M", "-MM"}
_FLAG = re.compile(
    r"[-/](f(no-)?sycl|fi?openmp|foffload|-offload|X(s|device)|O[\dszgf]|g\d?$|Wl,--?sycl)"
)
_REMEMBERED = 100_000  # temporary files; each is used soon after it is made


class _Flow(NamedTuple):
    """What is known of a temporary file."""

    runs: tuple[Run, ...] = ()
    device: tuple[str, str] | None = None  # the new driver names target and arch in its files
    libraries: tuple[str, ...] | None = None
    merged: tuple[str, ...] = ()  # libraries that were linked into one file first


def trace(data: Window) -> Log:
    tracer = _Tracer()
    for line in lines(data):
        tracer.line(line)
    tracer.finish()
    return tracer.log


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
            self._message(line, link_folder(line))
            return
        found = program_in(line)
        # Under `make -j` one command can break into another's line, whose rest comes later.
        while found and (second := SECOND_COMMAND.search(line, found.end())):
            start, line = line[: second.start()], line[second.start() :]
            done = found[1] != "sycl-post-link" or len(TEMPORARY.findall(start)) > 1
            if done:
                self._command(start, found)
            self._torn.append((start, done))
            found = program_in(line)
        if not found and self._torn and TEMPORARY.search(line):
            start, done = self._torn.pop()
            if not done or "sycl-post-link" not in start:
                line = start + _TIME_STAMP.sub("", line)
                found = program_in(line)
        self._command(line, found)

    def finish(self) -> None:
        for start, done in self._torn:
            if not done:
                self._command(start, program_in(start))

    def _command(self, line: str, found: re.Match[str] | None) -> None:
        folder = link_folder(line)
        nested = bool(found and found[1] == "llvm-foreach")
        if nested:
            found = PROGRAM.search(line, max(line.find(" -- "), line.find('"--"'), 0) + 3)
        program, rest = (found[1], line[found.end() :]) if found else ("", line)
        if program == "clang-offload-bundler" and "-unbundle" in rest:
            self.log.plumbing = True  # and nothing flows into it
        elif program == "sycl-post-link":
            self._post_link(rest, folder)
        elif program == "clang-linker-wrapper":
            self._wrapper(rest)
        elif (
            program in DRIVERS
            and "-cc1" not in rest[:8]
            and re.search(r"[-/]fsycl|-fopenmp-targets", rest)
        ):
            self._driver(rest)
        else:
            self._step(program, line if nested else rest, folder, program in LINKERS and not nested)

    def _inputs(self, text: str, folder: str, outputs: list[str]) -> list[_Flow]:
        found = []
        for name in dict.fromkeys(TEMPORARY.findall(text)):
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
        outputs = OUTPUT.findall(rest)
        inputs = self._inputs(rest, folder, outputs)
        parsed = post_link_arguments(rest)
        table = output_stem(rest) or basename(next(iter(parsed.outputs), "")).partition(".")[0]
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
        for name in TEMPORARY.findall(rest):
            self._read_by[folder + name] = run
        self._made(outputs, folder, _Flow((run,)))

    def _step(self, program: str, text: str, folder: str, linker: bool) -> None:
        outputs = [] if linker else OUTPUT.findall(text)
        inputs = self._inputs(text, folder, outputs)
        self.log.plumbing |= bool(program)
        runs = inputs[0].runs if inputs else ()
        if len(inputs) > 1:
            runs = tuple(dict.fromkeys(run for flow in inputs for run in flow.runs))
        if not outputs:
            # The host linker, or the last step of `-fsycl-link`.
            if (linker or runs) and (output := link_output(text)):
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
        if program == "ocloc" and (latest := self._latest.get(output_stem(text) or "")):
            self._describe((latest,), program, text)
        found = (
            DEVICE_INPUT.search(text) if program in ("spirv-to-ir-wrapper", "llvm-link") else None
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
            first = LINKED_FILE.search(text)
            names = libraries_in(text[first.end() :] if first else "")
            if extra := [*(flow.libraries or ()), *(n for source in inputs for n in source.merged)]:
                names = interned(tuple(sorted({*names, *extra})))
            return flow._replace(libraries=names)
        if "/libsycl-" in text or "\\libsycl-" in text:
            return flow._replace(merged=libraries_in(text))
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
            for name in TEMPORARY.findall(line, found.end())[-1:]:
                run = self._read_by.get(folder + name)
                if run and found[1] not in run.undefined[-64:]:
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
            self.log.wrappers.append(
                WrapperLine(output, list(interned(tuple(kept))), self._version)
            )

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
            self.log.flags[basename(output_of(argv) or "a.out")] = interned(tuple(flags))
