"""Text as a terminal lays it out, where a Chinese or Japanese letter takes two cells.

wcwidth is slow to import, and nearly all text is ASCII, which does not need it.
"""


def cell_width(text: str) -> int:
    if text.isascii():
        return len(text)
    import wcwidth

    return wcwidth.width(text)


def padded(text: str, width: int, right: bool = False) -> str:
    space = " " * (width - cell_width(text))
    return space + text if right else text + space


def clipped(text: str, width: int) -> str:
    if text.isascii():
        return text[:width]
    import wcwidth

    return wcwidth.clip(text, 0, width).rstrip()


def wrapped(text: str, width: int) -> list[str]:
    """A name or a flag is never broken."""
    if text.isascii():
        import textwrap

        return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    import wcwidth

    return wcwidth.wrap(text, width, break_long_words=False, break_on_hyphens=False)
