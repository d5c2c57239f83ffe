"""A promise of a package that one of its modules does not keep."""

from enum import Enum, auto
from typing import NamedTuple

from offscope.platforms.knowledge.platforms import Level
from offscope.platforms.loaders.layout import Module


class Promise(Enum):
    FLOOR = auto()
    CEILING = auto()  # the highest symbol versions that a manylinux tag allows
    C_LIBRARY = auto()
    SYSTEM = auto()
    MACHINE = auto()
    PYTHON = auto()
    SUFFIX = auto()  # an extension's file name is for the tag's platform
    STABLE_ABI = auto()
    INIT = auto()
    LEFT_OUT = auto()
    LIBPYTHON = auto()  # no module is linked against it


class Breach(NamedTuple):
    promise: Promise
    module: Module
    subject: str
    promised: str
    certain: bool  # else the loader may still succeed
    needed: Level | None = None  # the floor that it has, or the Python whose stable ABI it leaves
    # The imports that the stable ABI lacks, the ceiling, or the library that ties it to one Python.
    names: tuple[str, ...] = ()
    error: str = ""  # in the words of the loader or of Python
    in_plug_in: bool = False  # the rest of the package works without this module
