"""The readable form of a finding's subject."""

from collections.abc import Callable

from offscope.names.demangle import readable, readable_kernel


def display(subject: str, name: str | None, read: Callable[[str], str] = readable) -> str | None:
    """For a subject that starts with `name`. None if it reads the same."""
    if name is None or (text := read(name)) == name:
        return None
    return text + subject[len(name) :]


def kernel_display(name: str) -> str | None:
    return display(name, name, readable_kernel)
