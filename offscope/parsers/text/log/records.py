"""What a build log says of its device links."""

from dataclasses import dataclass, field
from typing import NamedTuple

from offscope.parsers.text.log import arguments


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
