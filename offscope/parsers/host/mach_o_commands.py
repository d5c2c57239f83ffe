"""What a Mach-O file's load commands ask of dyld: libraries, search paths and a platform."""

from collections.abc import Iterator
from struct import Struct
from typing import Literal, NamedTuple

from offscope.model import Slice
from offscope.parsers.window import Window

Commands = list[tuple[int, Window]]

_U32, _PAIR, _TRIPLE = Struct("<I"), Struct("<II"), Struct("<III")
_UUID, _RPATH, _CODE_SIGNATURE, _BUILD_VERSION = 0x1B, 0x1C, 0x1D, 0x32
_WEAK, _REEXPORT = 1, 2
# The commands that name a library, each with the flags that it stands for.
_LIBRARY_COMMANDS = {0xC: 0, 0x18: _WEAK, 0x1F: _REEXPORT, 0x20: 0, 0x23: 0}
# The newer form of these commands has its own flags, and is known by its first two fields.
_USE_COMMAND, _USE_FLAGS_AT = (28, 0x1A741800), 24
_PLATFORMS = {
    1: "macOS",
    2: "iOS",
    3: "tvOS",
    4: "watchOS",
    5: "bridgeOS",
    6: "Mac Catalyst",
    7: "iOS simulator",
    8: "tvOS simulator",
    9: "watchOS simulator",
    10: "DriverKit",
    11: "visionOS",
    12: "visionOS simulator",
}
# Older files have a command for each platform, and a simulator is known only by its processor.
_OLD_PLATFORMS = {0x24: "macOS", 0x25: "iOS", 0x2F: "tvOS", 0x30: "watchOS"}


class _Target(NamedTuple):
    platform: str
    lowest: str | None = None
    sdk: str | None = None


def text_of(command: Window) -> str:
    """The name or the path that a command holds."""
    what = "a library's name"
    return command.string(command.unpack(_U32, 8, what)[0], what)


def slice_of(code: Window, commands: Commands, machine: str) -> Slice:
    libraries = [
        (text_of(command), _flags(kind, command))
        for kind, command in commands
        if kind in _LIBRARY_COMMANDS
    ]
    targets = list(_targets(commands, machine)) or [_Target("macOS")]
    # A library may be for both macOS and Mac Catalyst.
    target = next((found for found in targets if found.platform == "macOS"), targets[0])
    return Slice(
        machine=machine,
        platform=target.platform,
        lowest_system=target.lowest,
        sdk=target.sdk,
        needed=tuple(name for name, _ in libraries),
        weak_libraries=tuple(name for name, flags in libraries if flags & _WEAK),
        reexports=tuple(name for name, flags in libraries if flags & _REEXPORT),
        search_paths=tuple(text_of(command) for kind, command in commands if kind == _RPATH),
        has_uuid=any(kind == _UUID for kind, _ in commands),
        signature=_signature(code, commands) if machine == "arm64" else None,
    )


def _flags(kind: int, command: Window) -> int:
    what = "a library's flags"
    if command.unpack(_PAIR, 8, what) == _USE_COMMAND:
        return int(command.unpack(_U32, _USE_FLAGS_AT, what)[0])
    return _LIBRARY_COMMANDS[kind]


def _targets(commands: Commands, machine: str) -> Iterator[_Target]:
    for kind, command in commands:
        if kind == _BUILD_VERSION:
            number, lowest, sdk = command.unpack(_TRIPLE, 8, "the lowest system")
            platform = _PLATFORMS.get(number, f"platform {number}")
        elif kind in _OLD_PLATFORMS:
            lowest, sdk = command.unpack(_PAIR, 8, "the lowest system")
            platform = _OLD_PLATFORMS[kind]
            if platform != "macOS" and machine.startswith("x86"):
                platform += " simulator"
        else:
            continue
        yield _Target(platform, _version(lowest), _version(sdk))


def _version(number: int) -> str:
    return f"{number >> 16}.{number >> 8 & 255}"


def _signature(code: Window, commands: Commands) -> Literal["valid", "stale", "none"]:
    from offscope.parsers.host.mach_o_signature import matches

    for kind, command in commands:
        if kind == _CODE_SIGNATURE:
            at, size = command.unpack(_PAIR, 8, "the code signature")
            signature = Window(code.peek(size, at))
            return "valid" if matches(code, signature) else "stale"
    return "none"
