"""Whether a library that a wheel newly leaves out will be missing on its users' machines."""

import fnmatch
import posixpath
from functools import cache

from offscope.answers.answers import Answers
from offscope.answers.loading import clues
from offscope.answers.promises import Breach, Promise, is_extension
from offscope.diff.changes import Changes
from offscope.names.paths import library_stem
from offscope.platforms import knowledge
from offscope.platforms.loaders.layout import Module


@cache
def _is_one_of(kind: str, library: str) -> bool:
    name = posixpath.basename(library).lower()
    return any(fnmatch.fnmatchcase(name, glob) for glob in knowledge.table("suppliers")[kind])


def is_newly_missing(changes: Changes, breach: Breach) -> bool:
    """One build cannot show this, since healthy wheels hold optional modules that need more."""
    old, module, library = changes.old, breach.module, breach.subject
    if breach.promise is not Promise.LEFT_OUT or not (
        old and old.build.packages and module.package
    ):
        return False
    if _is_one_of("gpu", library) or clues.declared_by(module.package, library):
        return False
    is_new_module = not changes.by_path[module.file.path].both
    if is_new_module and not _is_loaded_by_import(changes.new, module):
        return False
    if _is_one_of("distribution", library):
        return True
    if module.package.requirements or module.package.requires:
        return False
    # A wheel that went without some library before counts on a package that it does not declare.
    left_out = (each.subject for each in old.breaches if each.promise is Promise.LEFT_OUT)
    return all(
        _is_one_of("gpu", name) or library_stem(name) == library_stem(library) for name in left_out
    )


def _is_loaded_by_import(answers: Answers, module: Module) -> bool:
    processes = answers.loading.processes.items()
    return is_extension(module.file) or any(
        module in process.order for root, process in processes if is_extension(root.file)
    )
