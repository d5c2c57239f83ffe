"""Whether a library that a wheel newly leaves out will be missing on its users' machines."""

from offscope.answers.answers import Answers
from offscope.answers.loading import clues
from offscope.answers.promises import Breach, Promise, is_extension
from offscope.diff.changes import Changes
from offscope.names.paths import library_stem
from offscope.platforms.knowledge.suppliers import is_from_a_distribution, is_gpu_runtime
from offscope.platforms.loaders.layout import Module


def is_newly_missing(changes: Changes, breach: Breach) -> bool:
    """One build cannot show this, since healthy wheels hold optional modules that need more."""
    old, module, library = changes.old, breach.module, breach.subject
    if breach.promise is not Promise.LEFT_OUT or not (
        old and old.build.packages and module.package
    ):
        return False
    if is_gpu_runtime(library) or clues.declared_by(module.package, library):
        return False
    pair = changes.by_path[module.file.path]
    went_without = {user.file.path for user in old.outside_libraries.get(library, ())}
    if pair.old.path in went_without:
        return False
    # A new module hurts nobody who could do without it, or who needed the library already.
    if not pair.both and (went_without or not _is_loaded_by_import(changes.new, module)):
        return False
    if is_from_a_distribution(library):
        return True
    if module.package.requirements or module.package.requires:
        return False
    # A wheel that went without some library before counts on a package that it does not declare.
    left_out = (each.subject for each in old.breaches if each.promise is Promise.LEFT_OUT)
    return all(
        is_gpu_runtime(name) or library_stem(name) == library_stem(library) for name in left_out
    )


def _is_loaded_by_import(answers: Answers, module: Module) -> bool:
    processes = answers.loading.processes.items()
    return is_extension(module.file) or any(
        module in process.order for root, process in processes if is_extension(root.file)
    )
