"""The rules, one module per subject. Findings of equal severity are reported in this order."""

from importlib import import_module

from offscope.diff.rule import RULES

__all__ = ["RULES"]

for _subject in (
    "consumers targets files exports export_health kernels images postlink compilers policy".split()
):
    import_module(f"{__name__}.{_subject}")
