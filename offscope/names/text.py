"""Text from a file, made safe to keep and to print."""

import re

import webencodings

# C0, C1, line separators and bidi controls: a terminal obeys these instead of showing them.
_OBEYED = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def decode(raw: bytes) -> str:
    r"""UTF-8, with any other byte as `\xe9`, so that distinct names stay distinct."""
    return raw.decode("utf-8", "backslashreplace")


def file_text(raw: bytes, errors: str = "backslashreplace") -> str:
    """A text file: UTF-8, or UTF-16 as PowerShell writes it, with or without a byte order mark."""
    text: str = webencodings.decode(raw, "utf-8", errors)[0]
    return text


def first_bytes(raw: bytes) -> str:
    """How a file starts, for a message: as text if it is text, and else in hexadecimal."""
    text = raw.decode("latin-1")
    return f'"{text}"' if text.isascii() and text.isprintable() else f"the bytes {raw.hex(' ')}"


def path_text(path: str) -> str:
    """A path from the operating system, which may hold bytes that are not UTF-8."""
    return decode(path.encode("utf-8", "surrogateescape"))


def printable(text: str) -> str:
    """`text` with its control characters spelled out."""
    return _OBEYED.sub(lambda found: ascii(found[0])[1:-1], text)


def inert(report: str) -> str:
    """GitHub Actions obeys a line of a job's log that starts with `::`, or that holds `##[`."""
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1\\x3a:", report).replace("##[", r"#\x23[")


def toml_string(text: str) -> str:
    """With its quotes. A reviewer must see a control character, not what it does."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + _OBEYED.sub(lambda found: f"\\u{ord(found[0]):04X}", escaped) + '"'


def counted(count: int, noun: str) -> str:
    """`1 export`, `4,589 exports`."""
    if count == 1:
        return f"1 {noun}"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith('s') else 's'}"


def listed(items: list[str] | tuple[str, ...], most: int = 3) -> str:
    """`a, b, c and 4 more`."""
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"


def joined(items: list[str] | tuple[str, ...], most: int = 3) -> str:
    """As `listed`, but for the subject of a sentence: `a, b and c`."""
    if not 1 < len(items) <= most + 1:
        return listed(items, most)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def size_text(size: int) -> str:
    """`512 B`, `2.3 KiB`, `82.0 MiB`."""
    for unit, scale in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} B"


def signed_size(change: int) -> str:
    return f"{'-' if change < 0 else '+'}{size_text(abs(change))}"


def parse_size(text: str) -> int | None:
    """`100M`, `1.5 GiB`. A K is 1,024 bytes."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", text.upper())
    return int(float(found[1]) * 1024 ** " KMGT".index(found[2] or " ")) if found else None


def natural(text: str) -> list[str]:
    """A sort key that puts `sm_90` before `sm_100`."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def words(value: object) -> str:
    """A value as it reads in a message."""
    if value is None or value == "":
        return "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ", ".join(map(words, value)) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{key} {words(item)}" for key, item in value.items())
    return str(value)
