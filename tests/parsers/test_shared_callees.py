"""Kernels that reach the same functions."""

import pytest

from offscope.parsers.code import graph
from offscope.parsers.code.graph import Bodies, CodePiece
from offscope.parsers.window import OverLimit

CHAIN = {f"f{n}": [f"f{n + 1}"] for n in range(200)} | {"f200": []}


def pieces(calls, asked):
    def piece_of(name):
        asked.append(name)
        return CodePiece(name.encode(), calls[name], length=1)

    return piece_of


def test_shared_callees_are_followed_once():
    kernels, asked = {f"k{n}": ["f0"] for n in range(200)}, []
    bodies, piece_of = Bodies(), pieces(CHAIN | kernels, asked)
    found = [bodies.of(name, piece_of) for name in kernels]
    assert {body.length for body in found} == {202}
    assert len({body.digest for body in found}) == 200
    assert len(asked) < 2000


def test_a_body_does_not_depend_on_the_kernels_before_it():
    piece_of = pieces({"a": ["f"], "b": ["f"], "c": ["f"], "f": ["b"]}, [])
    for order in ("abc", "bca"):
        shared = Bodies()
        assert [shared.of(name, piece_of) for name in order] == [
            Bodies().of(name, piece_of) for name in order
        ]


def test_work_that_cannot_be_shared_has_a_limit(monkeypatch):
    monkeypatch.setattr(graph, "_FREE_VISITS", 0)
    monkeypatch.setattr(graph, "_VISITS_PER_PIECE", 10)
    bodies, piece_of = Bodies(), pieces(CHAIN | {f"k{n}": [f"f{n}"] for n in range(200)}, [])
    with pytest.raises(OverLimit):
        [bodies.of(f"k{n}", piece_of) for n in range(200)]
