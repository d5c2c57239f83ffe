"""Holds a Mach-O file's pages against the hashes in its code signature, as the kernel does.

Who signed it is not looked at: the signature that a linker adds names nobody, and is enough.
"""

import hashlib
from struct import Struct

from offscope.parsers.window import ReadError, Window

_HEADER, _INDEX = Struct(">III"), Struct(">II")
_DIRECTORY = Struct(">I12xI8xIIBBxB")
_SIGNATURE_MAGIC, _DIRECTORY_MAGIC = 0xFADE0CC0, 0xFADE0C02
# A signature may hold a directory for each of several hash functions.
_DIRECTORY_SLOTS = (0, *range(0x1000, 0x1005))
_HASHES = {1: hashlib.sha1, 2: hashlib.sha256, 3: hashlib.sha256, 4: hashlib.sha384}


def matches(code: Window, signature: Window) -> bool:
    """A damaged signature is no gap: it was read, and the kernel would not take it either."""
    what = "the code signature"
    try:
        magic, _, count = signature.unpack(_HEADER, 0, what)
        places = dict(signature.table(_INDEX, _HEADER.size, count, what))
        directories = [
            signature.window(places[slot], None, what)
            for slot in _DIRECTORY_SLOTS
            if slot in places
        ]
        if magic != _SIGNATURE_MAGIC or not directories:
            return False
        # The first is for old systems where there are several, and the kernel takes the strongest.
        return _pages_match(code, directories[-1])
    except ReadError:
        return False


def _pages_match(code: Window, directory: Window) -> bool:
    what = "the code directory"
    magic, hashes_at, count, limit, size, kind, shift = directory.unpack(_DIRECTORY, 0, what)
    if magic != _DIRECTORY_MAGIC or kind not in _HASHES or not size:
        return False
    signed = code.window(0, limit, "the signed code")
    page_size = 1 << shift if shift else max(limit, 1)
    if count != -(-limit // page_size):
        return False
    hashes = directory.read(hashes_at, count * size, what)
    return all(
        _HASHES[kind](page).digest()[:size] == hashes[number * size : (number + 1) * size]
        for number, page in enumerate(signed.chunks(page_size))
    )
