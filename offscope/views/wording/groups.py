"""Many names in one line."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from offscope.names.cells import cell_width
from offscope.names.cxx import group, shortened, template, unwrapped
from offscope.names.demangle import readable
from offscope.names.text import counted

MOST = 64  # No line has room for more items, so a caller need not word the rest.


def fitted(items: Sequence[str], width: int, total: int = 0, counts: Sequence[int] = ()) -> str:
    """As many as fit, and then how many more there are. An item may stand for several."""
    weights = counts or [1] * len(items)
    shown: list[str] = []
    left, used = total or sum(weights), 0
    for item, weight in zip(items, weights, strict=False):
        rest = len(f" and {left - weight:,} more") if left > weight else 0
        cells = cell_width(item) + item.count("…")  # The text report writes that as two dots.
        if shown and used + cells + rest > width:
            break
        shown.append(item)
        used, left = used + cells + 2, left - weight
    return ", ".join(shown) + (f" and {left:,} more" if left else "")


def _counted_groups(groups: Counter[str], width: int) -> str:
    def worded(name: str, count: int) -> str:
        if name == "wrappers":
            return counted(count, "wrapper")
        return f"{name} ({count:,})" if count > 1 else name

    ranked = sorted(groups.items(), key=lambda item: (item[0] == "wrappers", -item[1], item[0]))
    items = [worded(name, count) for name, count in ranked[:MOST]]
    return fitted(items, width, counts=[count for _, count in ranked])


def export_groups(names: Sequence[str], width: int) -> str:
    """`pocl_cpu_* (15), pocl_raw_ptr_set_* (10) and 66 more`."""
    members = defaultdict(list)
    for name in names:
        members[group(name)].append(name)
    groups: Counter[str] = Counter()
    for key, found in members.items():
        if len(found) == 1:
            groups[shortened(readable(found[0]), width // 2)] += 1
        elif key.endswith("_*") and 2 * len(found) > len(names):  # one prefix says too little
            families = defaultdict(list)
            for name in found:
                families[name[len(key) - 1 :].partition("_")[0]].append(name)
            for family in families.values():
                groups[f"{commonprefix(family)}*" if len(family) > 1 else family[0]] += len(family)
        else:
            groups[key] += len(found)
    return _counted_groups(groups, width)


def kernel_groups(names: Iterable[str], width: int) -> str:
    """By template, of readable names. Wrappers are counted apart."""
    groups = Counter(
        "wrappers" if unwrapped(name) != name else template(name) for name in set(names)
    )
    return _counted_groups(groups, width)
