"""How Pythons name their extension modules."""

from offscope.names.versions import Version
from offscope.platforms import knowledge


def first_with(feature: str) -> Version:
    return Version(knowledge.table("platforms")["python"]["first_with"][feature])


def processor_in_suffix(machine: str) -> str:
    """Such as the aarch64 of `.cpython-312-aarch64-linux-gnu.so`."""
    return str(knowledge.table("platforms")["python"]["processors"].get(machine, machine))
