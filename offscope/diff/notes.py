"""What a reader should know that is no finding and no gap. A note never decides the exit status."""

from enum import Enum, auto

from msgspec import Struct


class Topic(Enum):
    """Each comment says what the note's `names` are."""

    FROM_READER = auto()  # the remark of the parser that read the file
    BYTES_DIFFER = auto()  # the files in which no rule found anything
    NO_HOST_CODE = auto()
    ONE_LOG = auto()  # the side that has it
    ASSUMED_FOUND = auto()  # the libraries of the build to which no search path leads
    UNSHIPPED_DLLS = auto()  # those that Windows does not have
    ASPECT_NUMBERS = auto()
    STAYED_MANGLED = auto()
    FIRST_RELEASE = auto()  # why the index has nothing to compare with
    # What an older snapshot lacks.
    IMAGES_SKIPPED = auto()
    ONLY_HASHED = auto()
    MEMBERS_SKIPPED = auto()
    CODE_SKIPPED = auto()
    PARAMETERS_SKIPPED = auto()
    TYPES_SKIPPED = auto()
    CONDITIONS_SKIPPED = auto()
    SIZE_SKIPPED = auto()
    METADATA_SKIPPED = auto()  # the side that lacks it


class Remark(Struct, frozen=True):
    topic: Topic
    file: str = ""
    names: tuple[str, ...] = ()
    count: int = 0


class ExportForecast(Struct, frozen=True):
    """How many names a MinGW link of some objects and archives would export."""

    inputs: tuple[str, ...]
    likely: int
    every_member: int
    members_known: bool  # whether it is known which members the objects pull in
    marked: int  # with dllexport, which turns auto-export off


Note = Remark | ExportForecast
