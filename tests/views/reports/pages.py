"""Inputs for the tests of the HTML page, and ways to read one without a browser."""

import base64
import json
import re
import zlib
from html import unescape
from pathlib import Path

import offscope
from tests.support.builders import dll
from tests.support.types import unpack

DEMO = [Path(offscope.__file__).parent / "demo" / name for name in ("tinycl-1.0", "tinycl-2.0")]
MARKUP_NAMES = [
    "</script><script>alert(1)</script>",
    '<img src=x onerror="alert(1)">',
    "<!--",
    "\u202egnp",
]
# As c++filt reads it.
WORD = "a_very_long_name" * 4
LONG_RAW = f"_ZN5outer{len(WORD)}{WORD}{len(WORD) + 1}{WORD}2Eil"
LONG_READABLE = f"outer::{WORD}::{WORD}2(int, long)"


def without_exports(write, names):
    """Two DLLs, of which the new one lacks these names. The one that stays keeps its ordinal."""
    return write("old.dll", dll("A", *names)), write("new.dll", dll("A"))


def type_case(folder, name):
    here = unpack("pairs", f"{name}/", folder)
    return here / "old/libcase.so", here / "new/libcase.so"


def rows_of(page):
    """By each finding's anchor, the rows that the page holds for its script."""
    packed = re.search(r'id="rows">(.*?)</script>', page)[1]
    data = json.loads(zlib.decompress(base64.b64decode(packed)))
    return {
        anchor: [
            {
                field: data["texts"][number]
                for field, number in zip(data["fields"], row, strict=True)
            }
            for row in table["rows"]
        ]
        for anchor, table in data["tables"].items()
    }


def words_of(page):
    """What can be read without the script."""
    main = re.search(r"<main>(.*)</main>", page, re.DOTALL)[1]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", main)).split())
