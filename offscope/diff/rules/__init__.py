"""The rules, one module per subject. Findings of equal severity are reported in this order."""

from importlib import import_module

from offscope.diff.rule import RULES

__all__ = ["RULES"]

# The policy's rules come last: one of them reports the entries that no other rule used.
_SUBJECTS = """consumers targets files exports export_health kernels images image_metadata postlink
    compilers policy"""

for _subject in _SUBJECTS.split():
    import_module(f"{__name__}.{_subject}")
