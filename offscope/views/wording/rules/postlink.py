"""The device link."""

from collections.abc import Sequence

import msgspec

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.postlink import (
    BuiltinLibraryChanged,
    FlagIgnored,
    FloatingPointOptions,
    LinkCameOrWent,
    OptionChanged,
    OptionStory,
    Trigger,
    UndefinedAtLink,
)
from offscope.diff.tables.row import TableName
from offscope.model import Value
from offscope.names.text import counted, words
from offscope.platforms.knowledge.post_link import MEANINGS
from offscope.views.wording import folds, lines
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import Look, Phrase, clauses


def _option_value(value: Value) -> str:
    if value is None:
        return "off"
    return "=false" if value is False else words(value)


def _as_written(option: str, old: Value, new: Value) -> str:
    """`-O2 -> -O0`, `-split=auto -> -split=kernel`, `-symbols was added`."""

    def spelled(value: Value) -> str:
        if value is True:
            return f"-{option}"
        text = "false" if value is False else words(value)
        return f"-O{text}" if option == "O" else f"-{option}={text}"

    if old is None:
        return f"{spelled(new)} was added"
    return f"{spelled(old)} was dropped" if new is None else f"{spelled(old)} -> {spelled(new)}"


def _remedy(option: str) -> str:
    direct = f"-{option} with -Xdevice-post-link."
    if (meaning := MEANINGS.get(option)) and meaning.user_flag:
        return f"Set {meaning.user_flag} as it was, or pass {direct}"
    return f"Pass {direct}"


def _on_or_off(hit: Hit, width: int) -> str:
    return lines.without_values(hit, width, f"{_option_value(hit.old)} -> {_option_value(hit.new)}")


def _images(story: OptionStory) -> str:
    return f"{counted(story.images[0], 'image')} -> {story.images[1]:,}" if story.images else ""


def _trigger(story: OptionStory) -> str:
    match story.trigger, story.names:
        case Trigger.FLAG_ADDED, (flag,):
            return f"caused by adding {flag}"
        case Trigger.FLAG_DROPPED, (flag,):
            return f"caused by dropping {flag}"
        case Trigger.FLAG_IGNORED, (flag,):
            return f"caused by the new driver, which ignores {flag}"
        case Trigger.COMPILER, (old, new):
            return f"the compiler changed, {old} -> {new}"
        case Trigger.DRIVER, (driver, target):
            return f"the link moved to the {driver} offload driver, which has its own rule for {target}"
        case Trigger.DRIVER, (driver,):
            return f"the link moved to the {driver} offload driver"
    return ""


def _explanation(story: OptionStory) -> list[str]:
    effect = "an option that offscope does not know"
    if meaning := MEANINGS.get(story.option):
        effect = f"-{story.option} {meaning.effect}"
    return list(filter(None, (effect, _trigger(story), story.basis)))


def _by_link(hits: Sequence[Hit], width: int) -> list[str]:
    scopes, story = [hit.scope or "" for hit in hits], hits[0].detail
    if not isinstance(story, OptionStory):
        return [fitted(scopes, width)]
    images = f": {_images(story)}" if story.images else ""
    return [fitted(scopes, width - len(images)) + images, *_explanation(story)]


_LINKS = Look(folds.few(), lines.usual, TableName.OPTIONS, names_files=True)
_OPTIONS = _LINKS._replace(fold=_by_link, about=_on_or_off)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case OptionChanged(_, option, values):
            change = _as_written(option, *msgspec.json.decode(values))
            return Phrase(_OPTIONS, before=change, remedy=_remedy(option))
        case LinkCameOrWent(_, is_new):
            return Phrase(_LINKS, "device link", "added" if is_new else "removed")
        case FlagIgnored(_, flag):
            return Phrase(_OPTIONS, before=f"the new driver ignored {flag}")
        case BuiltinLibraryChanged(_, is_linked):
            return Phrase(
                _LINKS, "builtin library", f"{'now' if is_linked else 'no longer'} linked in"
            )
        case FloatingPointOptions(field, old, new):
            look = Look(folds.few(lines.with_values), lines.with_values, TableName.OPTIONS)
            change = f"{words(list(old))} -> {words(list(new))}"
            return Phrase(look, before=f"floating-point {field.replace('_', ' ')} {change}")
        case UndefinedAtLink():
            look = Look(folds.few(), lines.usual, TableName.OPTIONS)
            return Phrase(look, "device function", "undefined at the link")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case OptionStory():
            return clauses(_images(found), *_explanation(found))
    raise AssertionError(found)
