"""What macOS has, and what its loader refuses."""

from offscope.names.versions import Version
from offscope.platforms import knowledge


def has_library(path: str) -> bool:
    """These files are in dyld's shared cache, so a search path can lead to them."""
    folder, _, name = path.rpartition("/")
    if folder == "/usr/lib":
        return name.partition(".")[0] in knowledge.table("macos")["usr_lib"]
    if folder == "/usr/lib/swift":
        return name.startswith("libswift")
    return path.startswith("/System/Library/") and ".framework/" in path


def falls_back_to_usr_lib(sdk: str | None) -> bool:
    return bool(sdk and Version(sdk) < Version(knowledge.table("macos")["fallback_before_sdk"]))


def refusing_sdk(fault: str, is_program: bool) -> Version | None:
    """The first with which a file must not have this fault."""
    row = knowledge.table("macos")["refused_from_sdk"][fault]
    sdk = row.get("program" if is_program else "library")
    return Version(sdk) if sdk else None
