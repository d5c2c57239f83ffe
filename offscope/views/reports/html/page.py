"""The frame of a page, and the pieces from which its sections are made.

Text from an input becomes markup only through `text`. Every parameter that takes markup says so.
"""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from typing import NamedTuple

import msgspec

from offscope import __version__
from offscope.names.text import printable


class PageSection(NamedTuple):
    anchor: str
    title: str
    markup: str  # It is empty if the section has nothing to say.


def text(value: str) -> str:
    return escape(printable(value))


def tag(name: str, content: str, role: str = "") -> str:
    """`content` is text, never markup."""
    attribute = f' class="{text(role)}"' if role else ""
    return f"<{name}{attribute}>{text(content)}</{name}>"


def prose(sentence: str) -> str:
    """What a sentence has between backticks is set as code. MSVC's `vftable' is left as it is."""
    parts = re.split(r"`([^`']+)`", sentence)
    return "".join(tag("code", part) if at % 2 else text(part) for at, part in enumerate(parts))


def link(anchor: str, content: str) -> str:
    return f'<a href="#{text(anchor)}">{text(content)}</a>'


def findable(*names: str) -> str:
    """The attribute by which the filter finds an element: by its text, and by these names too."""
    return f'data-names="{text(" ".join(names))}"'


def remark(sentence: str, level: str = "") -> str:
    """A paragraph that the filter finds, such as a gap or a note."""
    label = f"{tag('span', level, f'level {level}')} " if level else ""
    return f'<p class="remark" {findable()}>{label}<span>{prose(sentence)}</span></p>'


def entry(
    head: str, body: str, *, anchor: str = "", names: Iterable[str] = (), is_open: bool = False
) -> str:
    """A line that unfolds. `head` and `body` are markup.

    The anchor is on the body, because a browser then unfolds it for a link, even without scripts.
    """
    target = f' id="{text(anchor)}"' if anchor else ""
    return (
        f'<details class="entry" {findable(*names)}{" open" if is_open else ""}>'
        f'<summary>{head}</summary><div class="body"{target}>{body}</div></details>'
    )


def table(titles: Iterable[str], rows: Iterable[str], label: str, role: str = "") -> str:
    """Each row is markup. A wide table scrolls by itself, by keyboard too."""
    head = "".join(tag("th", title) for title in titles)
    return (
        f'<div class="wide {role}" tabindex="0" role="region" aria-label="{text(label)}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def legend(meanings: Iterable[tuple[str, str, str]]) -> str:
    """Each word or mark of a table, with its role and what it means."""
    items = (
        f"<li>{tag('b', word, role)} = {text(meaning)}</li>" for word, role, meaning in meanings
    )
    return f'<ul class="legend">{"".join(items)}</ul>'


def section(part: PageSection) -> str:
    return f'<section id="{part.anchor}">{tag("h2", part.title)}\n{part.markup}</section>'


def _asset(name: str) -> tuple[str, str]:
    """Its text, and the hash by which the page's policy allows it and nothing else."""
    content = files(__package__).joinpath(name).read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
    return content, f"'sha256-{digest}'"


def page(title: str, body: str, rows: object = None) -> str:
    """`body` is markup. With `rows`, the script that lists and filters them comes too."""
    style, style_hash = _asset("page.css")
    policy, scripts = f"default-src 'none'; style-src {style_hash}", ""
    if rows is not None:
        script, script_hash = _asset("page.js")
        policy += f"; script-src {script_hash}"
        # C++ names shrink to a small part of their size, and nothing in base64 can end its element.
        packed = base64.b64encode(zlib.compress(msgspec.json.encode(rows))).decode()
        scripts = (
            f'<script type="text/plain" id="rows">{packed}</script>\n'
            f'<script type="module">{script}</script>'
        )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{tag('title', f'offscope: {title}')}<style>{style}</style></head>\n"
        f"<body><main>\n{body}\n</main>\n"
        f"{tag('footer', f'Written by offscope {__version__}.')}\n{scripts}</body></html>\n"
    )
