"""Advice is written for the command line. In the TUI it names the key that does the same."""

import re

_KEYS = {
    "`offscope code OLD NEW --kernel NAME`": "The v key",
    "`offscope code`": "the v key",
    "`offscope runs NEW --gpu NAME`": "The GPUs tab",
    "run `offscope accept --prune`": "press a",
    "`offscope extract`": "The e key",
    "--consumer": "the u key",
    "With --link-input": "With link inputs, which A attaches,",
    "--link-input": "the link inputs, which A attaches",
    "see --debug": "A attaches one",
    "takes --only": "should compare only that part",
}
_ANY = re.compile("|".join(f"{re.escape(words)}(?![\\w-])" for words in _KEYS))


def with_keys(advice: str) -> str:
    """Only for offscope's own sentences. A build log may hold the same words as flags of its own."""
    return _ANY.sub(lambda found: _KEYS[found[0]], advice)
