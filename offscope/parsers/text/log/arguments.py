"""sycl-post-link's arguments to their effective values."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from offscope.model import Value
from offscope.parsers.base import shared_values

_VALUED = ("o", "out-dir", "split", "spec-const", "device-lib-dir")
_SWITCHES = frozenset(
    """emit-only-kernels-as-entry-points allow-device-image-dependencies properties symbols
    emit-param-info device-globals emit-exported-symbols emit-imported-symbols
    emit-program-metadata generate-device-image-default-spec-consts split-esimd lower-esimd
    lower-esimd-force-stateless-mem emit-kernel-names ir-output-only ompoffload-sort-entries
    ompoffload-make-globals-static ompoffload-explicit-simd S f O0 O1 O2 O3 Os Oz""".split()
)
_LEVELS = ("O3", "O2", "Os", "Oz", "O1", "O0")  # the highest wins, not the last
_OFF = ("0", "false", "False", "FALSE")
_RESPELLED = {"rt": "native", "default": "emulation"}
_FLIPPED_DEFAULT = "lower-esimd-force-stateless-mem"  # so `=false` is not the same as absent
_FILTER = re.compile(r"(\w+),")


class Arguments(NamedTuple):
    options: dict[str, Value]
    filter: str | None
    outputs: list[str]
    inputs: list[str]
    response_files: list[str]
    split_none: bool


def parse(words: Iterable[str]) -> Arguments:
    options: dict[str, Value] = {}
    outputs, inputs, responses = [], [], []
    rest, unknown = iter(words), None
    for word in rest:
        if word.startswith("@"):
            responses.append(word)
        elif not word.startswith("-") or word == "-":
            # It may be the value of an option whose syntax is not known.
            if unknown and not word.endswith((".bc", ".ll", ".txt")):
                options[unknown] = word
            else:
                inputs.append(word)
            unknown = None
        else:
            name, equals, value = word.removeprefix("-").removeprefix("-").partition("=")
            unknown = None
            if name in _VALUED:
                options[name] = value = value if equals else next(rest, "")
                if name == "o":
                    outputs.append(value)
            elif name in _SWITCHES:
                options[name] = value not in _OFF
            else:
                options[name] = value if equals else True
                unknown = None if equals else name
    options.pop("o", None)
    filters = sorted({found[1] for found in map(_FILTER.match, outputs) if found})
    effective, none = _effective(tuple(options.items())), options.get("split") == "none"
    return Arguments(effective, ",".join(filters) or None, outputs, inputs, responses, none)


@shared_values
def _effective(given: tuple[tuple[str, Value], ...]) -> dict[str, Value]:
    options = dict(given)
    options["O"] = next((level[1] for level in _LEVELS if options.get(level)), "2")
    if "spec-const" in options:
        options["spec-const"] = _RESPELLED.get(options["spec-const"], options["spec-const"])
    if "device-lib-dir" in options:
        options["device-lib-dir"] = True  # where the compiler is installed is no change
    if options.get("split") == "none":
        del options["split"]
    return {
        name: value
        for name, value in sorted(options.items())
        if name not in ("out-dir", "S", "f", *_LEVELS)
        and (value is not False or name == _FLIPPED_DEFAULT)
    }
