"""A report's notes in words."""

from offscope.answers.export_model import ORDINAL_LIMIT
from offscope.diff.notes import ExportForecast, Note, Remark, Topic
from offscope.diff.report import Report
from offscope.grouping import grouped
from offscope.names.text import counted, joined, listed
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.views.wording.files import inner_path, short_names

_RETAKE = "Take a new snapshot."
_RUNTIMES = {
    Origin.MINGW: " (MinGW's runtime)",
    Origin.MSVC: " (Visual C++'s runtime)",
    Origin.DRIVER: " (a GPU driver's)",
}


def notes(report: Report) -> list[str]:
    return list(dict.fromkeys(map(_text, report.notes)))


def _text(note: Note) -> str:
    if isinstance(note, ExportForecast):
        return f"{listed(note.inputs)}: {forecast(note)}"
    return _remark(note)


def _remark(note: Remark) -> str:
    file, names = note.file, note.names
    match note.topic:
        case Topic.FROM_READER:
            return f"{file}: {names[0]}"
        case Topic.BYTES_DIFFER:
            files = list(short_names(map(inner_path, names)).values())
            differ = "differs" if len(files) == 1 else "differ"
            return f"{joined(files, 1)} {differ} only in parts that are not compared, such as host code."
        case Topic.NO_HOST_CODE:
            return f"{file}: only device code was compared; one side has no host code."
        case Topic.ONE_LOG:
            return f"Only the {names[0]} build has a build log, so only what the binaries prove was compared."
        case Topic.ASSUMED_FOUND:
            is_windows = all(name.lower().endswith((".dll", ".pyd")) for name in names)
            place = "beside the program or on PATH" if is_windows else "on the loader's search path"
            return f"Assuming that {joined(names, 2)} {'is' if len(names) == 1 else 'are'} {place}."
        case Topic.UNSHIPPED_DLLS:
            by_origin = grouped(names, origin_of).items()
            said = (listed(own, 5) + _RUNTIMES.get(origin, "") for origin, own in by_origin)
            return f"The build needs DLLs that it does not ship: {'; '.join(said)}."
        case Topic.ASPECT_NUMBERS:
            return (
                f"{file}: the numbering of its aspects cannot be told (DPC++ 2026 changed it), "
                "so a change in a numbered aspect may not be a real one."
            )
        case Topic.STAYED_MANGLED:
            return f"{counted(note.count, 'name')} stayed mangled, because the readable form would be too long."
        case Topic.FIRST_RELEASE:
            return f"{file}: {names[0]}. A first release has no past, so it was only checked."
        case Topic.IMAGES_SKIPPED:
            return (
                f"{file}: the snapshot was written before the format of {counted(note.count, 'image')} "
                f"could be read, so that code was not compared. {_RETAKE}"
            )
        case Topic.ONLY_HASHED:
            return f"{file} was not compared: the snapshot has only its hash. {_RETAKE}"
        case Topic.MEMBERS_SKIPPED:
            return f"{file}: members that are not code were not compared. {_RETAKE}"
        case Topic.CODE_SKIPPED:
            return (
                f"The kernels' code was not compared: the snapshot has no digests of it. {_RETAKE}"
            )
        case Topic.PARAMETERS_SKIPPED:
            return f"The kernels' parameters were not compared: the snapshot lacks them. {_RETAKE}"
        case Topic.TYPES_SKIPPED:
            return f"Types were not compared: the snapshot was written without them. {_RETAKE}"
        case Topic.CONDITIONS_SKIPPED:
            return "The snapshot is from before load conditions were recorded, so those were not compared."
        case Topic.METADATA_SKIPPED:
            return (
                f"Declared dependencies were not compared: the {names[0]} package's metadata has no "
                "name, or the snapshot is from before they were recorded."
            )
        case Topic.SIZE_SKIPPED:
            return "A snapshot has no sizes, so packed-size was not checked."


def forecast(found: ExportForecast) -> str:
    relation = "over" if found.likely > ORDINAL_LIMIT else "against"
    text = f"auto-export would produce {counted(found.likely, 'symbol')}, {relation} the limit of {ORDINAL_LIMIT:,}"
    if not found.members_known:
        text = f"if every member is linked, {text}"
    elif found.every_member > found.likely:
        text += f"; {found.every_member:,} if every member is linked"
    if found.marked:
        text += f"; the {found.marked:,} marked dllexport turn it off"
    return text
