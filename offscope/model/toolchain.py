"""What build logs and compiler lists say of the tools."""

from typing import Literal

from offscope.model.base import Evidence, Record, Value
from offscope.names.versions import Version


class OptionSet(Record, frozen=True, kw_only=True):
    """The effective options of a device link, for one output and target."""

    tool: str
    output: str
    kind: str
    target: str
    arch: str | None = None
    evidence: Evidence
    # In a seen or derived set, an absent option is off. In an inferred one it is not known.
    options: dict[str, Value]
    filter: str | None = None  # TARGET in `-o TARGET,FILE`
    runs: int = 1
    basis: dict[str, str] = {}  # by option, the evidence for a derived or inferred value
    compiler: str | None = None
    driver: Literal["old", "new"] | None = None
    flags: tuple[str, ...] | None = None  # the user's that bear on it; None if not in the log
    ignored_flags: tuple[str, ...] = ()
    libraries: tuple[str, ...] | None = None  # builtin libraries linked in
    compile_options: str | None = None
    link_options: str | None = None
    undefined: tuple[str, ...] = ()  # device functions that the link warned of
    split_none: bool = False  # `-split=none` was passed, which only later compilers take

    @property
    def key(self) -> str:
        return "/".join(filter(None, (self.output, self.kind, self.target, self.arch)))

    @property
    def split_left_out(self) -> bool:
        """Whether the split mode is the tool's default, which depends on its release."""
        stated = self.split_none or "-fsycl-device-code-split=off" in (self.flags or ())
        splits = self.evidence == "seen" and "ir-output-only" not in self.options
        return splits and not stated and "split" not in self.options

    @property
    def split_in_doubt(self) -> bool:
        """The default is none up to oneAPI 2025.3. In intel/llvm it has since become auto."""
        return self.split_left_out and Version(self.compiler or "") >= (2025, 4)


class Compiler(Record, frozen=True):
    """An entry of a Compiler Explorer list, with inheritance resolved."""

    id: str
    aliases: tuple[str, ...] = ()
    default: bool = False
    settings: dict[str, str] = {}
