"""A kernel with all that it reaches, and the digests of that.

Each format cuts its code into pieces, and blanks the places where one refers to another. Pieces are
then numbered in the order in which the kernel reaches them, so names and positions play no part.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

import xxhash

from offscope.model import Body
from offscope.parsers.window import OverLimit

K = TypeVar("K", bound=Hashable)
# Without a limit, many kernels that each enter one long chain of calls elsewhere take quadratic time.
_FREE_VISITS, _VISITS_PER_PIECE = 1_000_000, 100


class CodePiece(NamedTuple, Generic[K]):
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


def reached(root: K, piece_of: Callable[[K], CodePiece[K]]) -> tuple[list[K], list[K]]:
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


class _Reach(NamedTuple, Generic[K]):
    """All that a kernel reaches, without the kernel's own content."""

    keys: frozenset[K]
    calls: bytes  # which piece of code refers to which, by their numbers
    digests: bytes
    unscheduled: bytes
    opcodes: bytes
    length: int
    data: str | None
    nearby: frozenset[bytes]
    uses: frozenset[str] | None
    unknown: frozenset[str]


def _reach_of(root: K, piece_of: Callable[[K], CodePiece[K]]) -> _Reach[K]:
    code_keys, data_keys = reached(root, piece_of)
    numbers = {key: n for n, key in enumerate(code_keys + data_keys)}
    code, data = ([piece_of(key) for key in keys] for keys in (code_keys, data_keys))

    def links(pieces: list[CodePiece[K]]) -> bytes:
        return repr([[numbers[key] for key in piece.refers] for piece in pieces]).encode()

    callees = code[1:]
    uses = [piece.uses for piece in callees]
    return _Reach(
        keys=frozenset(key for piece in code + data for key in piece.refers),
        calls=links(code),
        digests=b"".join(piece.digest for piece in callees),
        unscheduled=b"".join(piece.unscheduled or piece.digest for piece in callees),
        opcodes=b"".join(piece.opcodes for piece in callees),
        length=sum(piece.length for piece in callees),
        data=digest(links(data), *(piece.digest for piece in data)).hex() if data else None,
        nearby=frozenset(piece.nearby for piece in callees + data),
        uses=None if None in uses else frozenset().union(*filter(None, uses)),
        unknown=frozenset().union(*(piece.unknown for piece in callees)),
    )


class Bodies(Generic[K]):
    """Those of one image's kernels. Kernels that refer to the same pieces share one traversal.

    It does not keep the decoder's `piece_of`. That would make a cycle, which would hold the image's
    bytes for as long as the garbage collector is off.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[K, ...], _Reach[K]] = {}
        self._seen: set[K] = set()
        self._visits = 0

    def _reach(self, root: K, piece_of: Callable[[K], CodePiece[K]]) -> _Reach[K]:
        refers = tuple(piece_of(root).refers)
        # Where something leads back to the kernel, the pieces have other numbers.
        if (known := self._known.get(refers)) and root not in known.keys:
            return known
        if self._visits > _FREE_VISITS + _VISITS_PER_PIECE * len(self._seen):
            raise OverLimit("the image's kernels reach too many functions in too many ways")
        found = _reach_of(root, piece_of)
        self._seen |= found.keys | {root}
        self._visits += len(found.keys)
        if root not in found.keys:
            self._known[refers] = found
        return found

    def of(self, root: K, piece_of: Callable[[K], CodePiece[K]]) -> Body:
        own, reach = piece_of(root), self._reach(root, piece_of)

        def short(*parts: bytes) -> str:
            return digest(*parts).hex()[:8]

        nearby = sorted((reach.nearby | {own.nearby}) - {b""})
        uses = None if own.uses is None or reach.uses is None else own.uses | reach.uses
        unscheduled = None
        if own.unscheduled:
            unscheduled = short(reach.calls, own.unscheduled, reach.unscheduled)
        return Body(
            digest=digest(reach.calls, own.digest, reach.digests).hex(),
            length=own.length + reach.length,
            opcodes=short(own.opcodes, reach.opcodes) if own.opcodes else None,
            unscheduled=unscheduled,
            data=reach.data,
            nearby=digest(*nearby).hex() if nearby else None,
            uses=None if uses is None else tuple(sorted(uses)),
            unknown=tuple(sorted(own.unknown | reach.unknown)),
        )
