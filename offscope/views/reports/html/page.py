"""The frame of a page, and the only places where text becomes markup."""

import base64
import hashlib
from collections.abc import Iterable
from html import escape
from importlib.resources import files

from offscope.names.text import printable
from offscope.snapshot import to_json


def text(value: str) -> str:
    return escape(printable(value))


def tag(name: str, content: str, role: str = "") -> str:
    """`content` is text, never markup."""
    attribute = f' class="{text(role)}"' if role else ""
    return f"<{name}{attribute}>{text(content)}</{name}>"


def table(titles: Iterable[str], rows: Iterable[str], label: str) -> str:
    """Each row is the markup of its cells. A wide table scrolls by itself, by keyboard too."""
    head = "".join(tag("th", title) for title in titles)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f'<div class="wide" tabindex="0" role="region" aria-label="{text(label)}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _asset(name: str) -> tuple[str, str]:
    """Its text, and the hash by which the page's policy allows it and nothing else."""
    content = files(__package__).joinpath(name).read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
    return content, f"'sha256-{digest}'"


def page(title: str, body: str, data: object = None) -> str:
    """With `data`, the script that lists a finding's rows comes too."""
    style, style_hash = _asset("page.css")
    policy, scripts = f"default-src 'none'; style-src {style_hash}", ""
    if data is not None:
        script, script_hash = _asset("page.js")
        policy += f"; script-src {script_hash}"
        # Without a `<`, nothing in the data can end its element.
        rows = to_json(data).decode().replace("<", r"\u003c")
        scripts = (
            f'<script type="application/json" id="rows">{rows}</script><script>{script}</script>'
        )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{tag('title', f'offscope: {title}')}<style>{style}</style></head>\n"
        f"<body><main>\n{body}\n</main>\n{scripts}</body></html>\n"
    )
