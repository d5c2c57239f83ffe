"""Files that came, went, moved or changed."""

from offscope.diff.rule import Cause, Detail
from offscope.diff.rules.files import (
    Content,
    EmbeddedCodeChanged,
    ExtensionReplaced,
    FileAdded,
    FileMoved,
    FileRemoved,
    GpusLost,
    HashChanged,
    HeaderChanged,
    InternalLibraryRemoved,
    LinkRedirected,
    MemberChanged,
    NowALink,
    SideFileMoved,
    SideFileRemoved,
)
from offscope.views.wording import folds, lines
from offscope.views.wording.gpus import named
from offscope.views.wording.look import Look, Phrase
from offscope.views.wording.rules.exports import FILE_ROLES

_PRESENCE = Look(folds.file_names, lines.usual, names_files=True)
_FILES = _PRESENCE._replace(about=lines.without_values)
_SOURCES = _FILES._replace(opens_as_text=True)
_NOUNS = {
    Content.LIBRARY: "library",
    Content.DEVICE_CODE: "device code file",
    Content.SONAME_LINK: "SONAME link",
    Content.LINK: "link",
    Content.SECOND_NAME: "second name",
    Content.LIKELY_SECOND_NAME: "second name",
    Content.OTHER: "other file",
}


def _presence(content: Content, verb: str) -> Phrase:
    if content in (Content.UNREAD_PROGRAM, Content.UNREAD_SOURCE):
        return Phrase(_PRESENCE, "file", f"of unread device code {verb}")
    return Phrase(_PRESENCE, _NOUNS[content], verb)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case FileRemoved(content):
            return _presence(content, "removed")
        case FileAdded(content):
            return _presence(content, "added")
        case InternalLibraryRemoved(role):
            return Phrase(_PRESENCE, FILE_ROLES[role], "removed")
        case ExtensionReplaced(has_device_code):
            after = "replaced by another Python module of the same name"
            if has_device_code:
                after += ", and its device code with it"
            return Phrase(_PRESENCE, "extension", after)
        case SideFileRemoved(target, stopped) if stopped:
            after = f"for {target} removed, without which its library fails on {named(stopped, 3)}"
            return Phrase(_PRESENCE, "file", after)
        case SideFileRemoved(target):
            return Phrase(_PRESENCE, "file", f"for {target} removed, which its library may need")
        case LinkRedirected():
            return Phrase(_PRESENCE, "link", "now leading to another file")
        case HeaderChanged():
            return Phrase(_SOURCES, "header", "changed")
        case HashChanged(is_device_code=True):
            return Phrase(_SOURCES, "file", "of unread device code changed")
        case HashChanged():
            return Phrase(_FILES, "other file", "changed")
        case FileMoved(is_binary):
            return Phrase(_FILES, "binary" if is_binary else "other file", "moved")
        case SideFileMoved():
            return Phrase(_FILES, "file", "of GPU code moved away from the library that loads it")
        case EmbeddedCodeChanged(language, was_there, is_there):
            verb = "changed"
            if was_there != is_there:
                verb = "added" if is_there else "removed"
            return Phrase(_FILES, before=f"embedded {language} {verb}; it is compared only by hash")
        case MemberChanged():
            look = Look(folds.names, lines.without_values)
            return Phrase(look, "archive member", "of unknown kind added, removed or changed")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case NowALink(path):
            return f"now a link to {path}"
        case GpusLost(gpus):
            return f"no code is left for {named(gpus, 3)}"
    raise AssertionError(found)
