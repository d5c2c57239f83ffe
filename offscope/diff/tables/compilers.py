"""Two Compiler Explorer lists, aligned by what each old id leads to now."""

from offscope.diff.tables.row import Aspect, Kept, Row, Setting, differences, setting_rows
from offscope.model import Compiler, File


class CompilerTable:
    def __init__(self, old: File, new: File) -> None:
        self.old_answers, self.new_answers = _answers(old), _answers(new)
        self.kept = [
            Kept(was, now, tuple(differences(Aspect.VALUE, _settings(was), _settings(now))))
            for was in old.compilers
            if (now := self.new_answers.get(was.id))
        ]
        reached = {row.new.id for row in self.kept}
        self.removed = [
            compiler for compiler in old.compilers if compiler.id not in self.new_answers
        ]
        self.added = [compiler for compiler in new.compilers if compiler.id not in reached]

    @property
    def settings(self) -> list[Row[Setting]]:
        """A row for each setting of each compiler."""
        rows: list[Row[Compiler]] = [*self.kept, *(Row(old, None) for old in self.removed)]
        found: list[Row[Setting]] = []
        for row in rows + [Row(None, new) for new in self.added]:
            before, after = ({"id": c.id, **_settings(c)} if c else {} for c in (row.old, row.new))
            found += setting_rows(before, after, (row.old or row.item).id).values()
        return found


def _answers(file: File) -> dict[str, Compiler]:
    """By id and alias. An id wins over another compiler's alias."""
    by_alias = {alias: compiler for compiler in file.compilers for alias in compiler.aliases}
    return by_alias | {compiler.id: compiler for compiler in file.compilers}


def _settings(compiler: Compiler) -> dict[str, str]:
    settings = dict(compiler.settings)
    if compiler.aliases:
        settings["alias"] = ":".join(compiler.aliases)
    if compiler.default:
        settings["defaultCompiler"] = "true"
    return settings
