"""Instances of kernel templates that made way for their like, as after an upgrade of CUB."""

import re
from collections import Counter

from offscope.diff.tables.device import DeviceTable
from offscope.grouping import grouped
from offscope.names.cxx import parts, template, unwrapped
from offscope.names.demangle import readable_kernel

_BULK = 10  # Fewer instances are more likely a type that is no longer supported.
# These libraries launch their kernels themselves, and reshape them from release to release.
_ALGORITHMS = re.compile(r"(?:^|::)(?:cub|thrust|hipcub|rocprim|oneapi::dpl)(?:::|$)")
_ANY_ALGORITHM = "an algorithm library's"


def _family(name: str) -> str | None:
    """Without the namespace, which holds the version in some libraries. None if it is no instance."""
    text = unwrapped(readable_kernel(name))
    if _ALGORITHMS.search(parts(text).scope.partition("<")[0]):
        return _ANY_ALGORITHM
    return found if "<>" in (found := template(text)) else None


def replaced_instances(table: DeviceTable, has_host_code: bool) -> set[str]:
    """The removed kernels of whose family at least half as many came.

    A file of device code alone launches nothing, so others ask for its own kernels by name.
    """
    if not table.added:
        return set()
    came = Counter(_family(table.new.names[key]) for key in table.added)
    gone = grouped(table.removed, lambda key: _family(table.old.names[key]))
    replaced = {name: keys for name, keys in gone.items() if name and 2 * came[name] >= len(keys)}
    found = set(replaced.pop(_ANY_ALGORITHM, ()))
    own = {key for keys in replaced.values() for key in keys}
    return found | own if has_host_code and len(found | own) >= _BULK else found
