"""Files, containers, targets and images, with their changes rolled up."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from offscope.names.paths import short_file, without_tags
from offscope.names.text import counted, natural, printable
from offscope.views.sheets.sheet import MARK_ROLES, Scope, common_mark
from offscope.views.tui.abbreviation import middle_cut
from offscope.views.tui.cells import width_of, within
from offscope.views.tui.widgets.roles import Painted

if TYPE_CHECKING:
    from offscope.diff.report import Report
    from offscope.diff.tables.files import Pair
    from offscope.model import Image

_IMAGES_LISTED = 200
_TOGGLE = Style.from_meta({"toggle": True})  # a click there folds the node


class Place(NamedTuple):
    scope: Scope
    mark: str
    name: str
    changes: int
    pair: Pair | None = None  # if it has device code below it


def _mark(pair: Pair) -> str:
    if not pair.old.path:
        return "+"
    return "~" if pair.new.path else "-"


class FileTree(Tree[Place], Painted):
    COMPONENT_CLASSES: ClassVar[set[str]] = Tree.COMPONENT_CLASSES | Painted.COMPONENT_CLASSES
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down"),
        Binding("k", "cursor_up"),
        Binding("right,l", "unfold(True)"),
        Binding("left,h", "unfold(False)"),
    ]
    ICON_NODE, ICON_NODE_EXPANDED = "▸ ", "▾ "

    def __init__(self) -> None:
        super().__init__("")
        self.auto_expand, self.guide_depth, self.show_guides = False, 2, False
        self._alone = True

    def render_label(self, node: TreeNode[Place], base_style: Style, style: Style) -> Text:
        if not (place := node.data):
            return Text()
        icon = "  "
        if node.allow_expand:
            icon = self.ICON_NODE_EXPANDED if node.is_expanded else self.ICON_NODE
        count = f"  {place.changes:,}" if place.changes else ""
        if place.changes and node.is_root:
            count = f"  {counted(place.changes, 'problem' if self._alone else 'change')}"
        mark = f"{place.mark} " if place.mark != " " else ""
        depth, parent = 0, node.parent
        while parent:
            depth, parent = depth + 1, parent.parent
        room = self.size.width - 2 * depth - len(icon + mark + count) - 1
        name = Text(
            within(max(room, 6), lambda letters: middle_cut(printable(place.name), letters))
        )
        label = Text.assemble(
            (mark, self.role(MARK_ROLES[place.mark])), name, (count, self.role("dim"))
        )
        label.stylize_before(style)
        return Text.assemble((icon, base_style + _TOGGLE), label)

    def fill(self, report: Report) -> None:
        self.clear()
        self._alone = report.old is None
        counts = Counter(hit.file for ruling in report.rulings for hit in ruling.hits)
        self.root.data = Place(
            Scope(), "~" if counts and not self._alone else " ", "Everything", counts.total()
        )
        binaries = [p for p in report.pairs if not (p.old.opaque or p.new.opaque)]
        others = [p for p in report.pairs if p.old.opaque or p.new.opaque]
        self._add(self.root, [(pair.path.split("/"), pair) for pair in binaries], counts)
        if report.consumer_pairs:
            named = [(["consumers", pair.new.name], pair) for pair in report.consumer_pairs]
            self._add(self.root, named, counts)
        if others:
            self.root.add_leaf("", self._place(counted(len(others), "other file"), others, counts))
        self.root.expand()
        longest = max(
            width_of(short_file(path)) for path in ("", *(p.path for p in binaries), *counts)
        )
        self.styles.width = min(max(longest + 20, 30), 48)

    def _place(self, name: str, pairs: list[Pair], counts: Counter[str]) -> Place:
        count = sum(counts[pair.path] for pair in pairs)
        mark = " "
        if count:
            mark = "!" if self._alone else common_mark(map(_mark, pairs))
        return Place(Scope(name, frozenset(pair.path for pair in pairs)), mark, name, count)

    def _add(
        self, node: TreeNode[Place], items: list[tuple[list[str], Pair]], counts: Counter[str]
    ) -> None:
        folders = defaultdict(list)
        for path, pair in items:
            if len(path) > 1:
                folders[path[0]].append((path[1:], pair))
        for name, inner in sorted(folders.items()):
            # A folder that holds only one other folder shares its line.
            while len({p[0] for p, _ in inner}) == 1 and all(len(p) > 1 for p, _ in inner):
                name, inner = f"{name}/{inner[0][0][0]}", [(path[1:], pair) for path, pair in inner]
            place = self._place(f"{name}/", [pair for _, pair in inner], counts)
            child = node.add("", place, expand=bool(place.changes) or len(inner) < 12)
            self._add(child, inner, counts)
        for path, pair in items:
            if len(path) == 1:
                device = pair if pair.old.images or pair.new.images else None
                place = self._place(without_tags(path[0]), [pair], counts)._replace(pair=device)
                node.add("", place, allow_expand=bool(device))

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[Place]) -> None:
        """Device code is listed only when it is asked for: a file can hold thousands of images."""
        from offscope.names.cxx import template
        from offscope.names.demangle import readable_kernel

        node, place = event.node, event.node.data
        if not place or not place.pair or node.children:
            return
        scope = place.scope
        level = "target" if scope.target is None else "sha256"
        if scope.container is None:
            level = "container"
        groups: dict[str, list[tuple[str, Image]]] = defaultdict(list)
        for row in place.pair.device.images:
            if scope.holds(image := row.item.image):
                groups[getattr(image, level)].append((row.mark, image))
        keys = sorted(groups, key=natural) if level != "sha256" else list(groups)[:_IMAGES_LISTED]
        for key in keys:
            marks = [" " if self._alone else mark for mark, _ in groups[key]]
            kernels = groups[key][0][1].kernels
            name = key or "(empty)"
            if level == "sha256":
                name = template(readable_kernel(kernels[0].name)) if kernels else key[:12]
            narrowed: dict[str, Any] = {level.replace("sha256", "image"): key}
            inner = scope._replace(label=f"{scope.label} › {name}", **narrowed)
            changed = 0 if level == "sha256" else len(marks) - marks.count(" ")
            child = Place(inner, common_mark(marks), name, changed, place.pair)
            node.add("", child, allow_expand=level != "sha256")
        if rest := len(groups) - len(keys):
            node.add_leaf("", Place(scope, " ", f"{rest:,} more", 0))

    def action_unfold(self, expand: bool) -> None:
        if node := self.cursor_node:
            if expand:
                node.expand()
            elif node.is_expanded and node.allow_expand:
                node.collapse()
            else:
                self.action_cursor_parent()
