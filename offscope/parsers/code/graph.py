"""A kernel with all that it reaches, and the digests of that.

Each format cuts its code into pieces, and blanks the places where one refers to another. Pieces are
then numbered in the order in which the kernel reaches them, so names and positions play no part.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

import xxhash

from offscope.model import Body

K = TypeVar("K", bound=Hashable)


class Piece(NamedTuple, Generic[K]):
    """A function, or data."""

    digest: bytes  # of its own content, without its references
    refers: Sequence[K] = ()
    is_data: bool = False
    unscheduled: bytes | None = None  # the digest again, without the scheduling bits
    opcodes: bytes = b""  # a digest of those alone
    length: int = 0
    uses: frozenset[str] | None = frozenset()  # None if its instructions were not decoded
    unknown: frozenset[str] = frozenset()
    nearby: bytes = b""  # a digest of all the data that an unresolved reference may lead to


def digest(*parts: bytes | bytearray | memoryview) -> bytes:
    return xxhash.xxh3_64_digest(b"".join(parts))


def reached(root: K, piece_of: Callable[[K], Piece[K]]) -> tuple[list[K], list[K]]:
    """The code, and then the data with whatever only data leads to. Each in order of first use."""
    seen, code = {root}, [root]
    data: list[K] = []
    for key in code:
        for other in piece_of(key).refers:
            if other not in seen:
                seen.add(other)
                (data if piece_of(other).is_data else code).append(other)
    for key in data:
        fresh = [other for other in dict.fromkeys(piece_of(key).refers) if other not in seen]
        seen.update(fresh)
        data += fresh
    return code, data


def body_of(root: K, piece_of: Callable[[K], Piece[K]]) -> Body:
    code_keys, data_keys = reached(root, piece_of)
    numbers = {key: n for n, key in enumerate(code_keys + data_keys)}
    code, data = ([piece_of(key) for key in keys] for keys in (code_keys, data_keys))

    def links(pieces: list[Piece[K]]) -> bytes:
        return repr([[numbers[key] for key in piece.refers] for piece in pieces]).encode()

    def short(*parts: bytes) -> str:
        return digest(*parts).hex()[:8]

    calls, uses = links(code), [piece.uses for piece in code]
    nearby = [piece.nearby for piece in code + data if piece.nearby]
    unscheduled = (piece.unscheduled or piece.digest for piece in code)
    return Body(
        digest=digest(calls, *(piece.digest for piece in code)).hex(),
        length=sum(piece.length for piece in code),
        opcodes=short(*(piece.opcodes for piece in code)) if code[0].opcodes else None,
        unscheduled=short(calls, *unscheduled) if code[0].unscheduled else None,
        data=digest(links(data), *(piece.digest for piece in data)).hex() if data else None,
        nearby=digest(*sorted(set(nearby))).hex() if nearby else None,
        uses=None if None in uses else tuple(sorted(set().union(*filter(None, uses)))),
        unknown=tuple(sorted(set().union(*(piece.unknown for piece in code)))),
    )
