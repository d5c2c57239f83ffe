"""The details that the rules on device code share."""

from offscope.diff.rule import Detail
from offscope.diff.rules.device_hits import InKernels, OfProperty
from offscope.names.demangle import readable_kernel
from offscope.names.text import listed


def detail(found: Detail) -> str:
    match found:
        case OfProperty(key):
            return key
        case InKernels(names):
            return f"in {listed([readable_kernel(name) for name in names])}"
    raise AssertionError(found)
