"""Keeps what a build changes by itself out of a snapshot's rows, so that a new baseline reads well.

nvcc's hashes and a vendored library's name each stand in hundreds of rows. In a snapshot they stand
once, in a table, and the rows have a key in angle brackets. It works on the JSON text, since only
letters, digits and a few signs are replaced.
"""

import re
from collections import Counter

from offscope.model import Build
from offscope.names.paths import has_repair_hash, without_tags, without_version
from offscope.names.stable import changing_parts, stable

_KEY = re.compile(r"<<([\w.+#-]+)>>")
_PLAIN = re.compile(r"[\w.+-]+", re.ASCII)
# The table may make a snapshot this many times as long, and this many characters longer than that.
_GROWTH, _ALLOWANCE = 100, 64 << 20


class TooLarge(Exception):
    """A small file must not fill the memory by naming a long part many times."""


def table_for(build: Build, text: str) -> dict[str, str]:
    """The changing parts of the snapshot `text`, each under a key that the next build will share."""
    if _KEY.search(text):
        return {}  # The build's own names would be taken for keys.
    keys: dict[str, str] = {}
    for file in build.files:
        names = {item.name or "" for table in (file.exports, file.imports) for item in table}
        for image in file.images:
            names.update((kernel.name for kernel in image.kernels), image.defined, image.undefined)
        keys |= {part: stable(part) for name in names for part in changing_parts(name)}
        for name in (*file.path.split("/"), *file.needed):
            if has_repair_hash(name):
                keys[name] = without_tags(name)
            elif name.endswith((".dist-info", ".data")):
                keys[name] = without_version(name)
    repeats: Counter[str] = Counter()
    table = {}
    for part, key in sorted(keys.items(), key=lambda item: item[::-1]):
        if key != part and _PLAIN.fullmatch(part) and _PLAIN.fullmatch(key):
            repeats[key] += 1
            table[key if repeats[key] == 1 else f"{key}#{repeats[key]}"] = part
    return table


def with_keys(text: str, table: dict[str, str]) -> str:
    if not table:
        return text
    keys = {part: f"<<{key}>>" for key, part in table.items()}
    # The longest first, since one part may begin with another.
    pattern = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    return re.sub(pattern, lambda found: keys[found[0]], text)


def without_keys(text: str, table: dict[str, str]) -> str:
    """Raises `KeyError` for a key that the table lacks."""
    size = sum(len(table[key]) for key in _KEY.findall(text))
    if size > _GROWTH * len(text) + _ALLOWANCE:
        raise TooLarge(f"its table of hashes would add {size:,} characters to it")
    return _KEY.sub(lambda found: table[found[1]], text)
