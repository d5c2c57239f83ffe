"""What is wrong between packages, in a sentence that names them, and what to install."""

from offscope.answers.environment.diagnosis import Diagnosis, Party, Pin
from offscope.answers.environment.problems import ProblemKind
from offscope.model import SearchFolder
from offscope.names.text import counted, joined

_SET_BY = {"process": "in this shell", "image": "by the image's configuration"}
_REINSTALL = {
    "wheel": "pip install --force-reinstall --no-deps {}=={}",
    "conda": "conda install --force-reinstall {}={}",
    "deb": "apt-get install --reinstall {}",
}


def party(who: Party | None) -> str:
    return f"{who.name} {who.version}".strip() if who else ""


def _users(found: Diagnosis) -> str:
    first, *others = map(party, found.users)
    if len(others) > 1:
        return f"{first} and {counted(len(others), 'other package')}"
    return " and ".join((first, *others))


def message(found: Diagnosis) -> str:
    return _cause(found) + _consequence(found)


def _cause(found: Diagnosis) -> str:
    user, provider = _users(found), party(found.provider)
    needs, does = ("needs", "does") if found.user else ("need", "do")
    match found.kind:
        case ProblemKind.MISFIT if found.found_through:
            folder = found.found_through.path
            return (
                f"{user} {does} not fit the {found.library} that LD_LIBRARY_PATH finds in {folder}"
            )
        case ProblemKind.MISFIT if found.user == found.provider:
            return f"the libraries of {user} do not fit each other"
        case ProblemKind.MISFIT:
            return f"{user} {does} not fit {provider}"
        case ProblemKind.ABSENT_PACKAGE:
            assert found.pin
            return f"{found.pin.name} is not installed, but {user} {needs} it"
        case ProblemKind.MOVED:
            return f"{provider} has {found.library} where {user} {does} not look for it"
        case ProblemKind.DROPPED:
            return f"{provider} has no {found.library}, which {user} {needs}"
        case ProblemKind.DAMAGED:
            what = damage(found.provider, found.state, found.overwritten_by, found.library)
            return what if found.user == found.provider else f"{what}, and {user} {needs} it"
        case ProblemKind.OTHER_MACHINE:
            return f"{user} has a library for another processor"
        case ProblemKind.EXECUTABLE_STACK:
            return f"{user} asks for an executable stack, which this glibc refuses"
        case ProblemKind.NOT_ON_SYSTEM if found.is_optional:
            return "the system lacks libraries that some modules need"
        case ProblemKind.NOT_ON_SYSTEM:
            return f"the system lacks a library that {user} {needs}"
        case ProblemKind.PLUG_IN:
            return f"a plug-in of {user} does not fit {provider}"
        case ProblemKind.UNDEFINED if found.is_optional:
            return "some modules import symbols that no library has"
        case ProblemKind.UNDEFINED:
            return f"{user} imports a symbol that none of its libraries has"


def damage(package: Party | None, state: str, overwritten_by: Party | None, what: str) -> str:
    if state == "overwritten":
        return f"{party(overwritten_by)} has overwritten {what} of {party(package)}"
    return f"{what} of {party(package)} is {state}"


def _consequence(found: Diagnosis) -> str:
    # An overwritten library that has all the imports loads, though nobody tested the two together.
    if found.loads:
        return ""
    if found.is_optional:
        return ", which matters only if you use that part"
    if found.imports:
        first, *others = found.imports
        if not found.kind.is_certain:
            return f", so `import {first}` may fail"
        extent = ", at least in part" if found.is_partial else ""
        if others:
            return f", so `import {first}` and {counted(len(others), 'other import')} fail{extent}"
        return f", so `import {first}` fails{extent}"
    verb = "does" if len(found.stopped) == 1 else "do"
    if not found.kind.is_certain:
        verb = "may"
    return f", so {joined(found.stopped, 2)} {verb} not load"


def _wanted(pin: Pin) -> str:
    """pip writes the versions right after the name, and conda after a space."""
    space = " " if pin.specifier[:1].isalnum() or pin.specifier.startswith("@") else ""
    return f"{pin.name}{space}{pin.specifier}"


def _unset(folder: SearchFolder) -> str:
    source = _SET_BY.get(folder.set_by, f"by {folder.set_by}")
    return f"Take {folder.path} out of LD_LIBRARY_PATH, which is set {source}."


def reinstall(package: Party | None, overwritten_by: Party | None) -> str:
    assert package
    if not overwritten_by:
        command = _REINSTALL.get(package.kind, "").format(*package)
        return f"Install it again: {command}" if command else f"Install {party(package)} again."
    return (
        f"Only one of them can be installed. Uninstall {overwritten_by.name} and {package.name}, "
        "and then install the one that you want."
    )


def fix(found: Diagnosis) -> str:
    pin = found.pin
    asks = f"{party(pin.asker)} asks for {_wanted(pin)}." if pin else ""
    match found.kind:
        case ProblemKind.MISFIT if found.found_through:
            return _unset(found.found_through)
        case ProblemKind.MISFIT | ProblemKind.MOVED | ProblemKind.DROPPED if pin:
            which = f"the {pin.asker.name} that goes" if found.user else "the releases that go"
            other = f"{which} with {party(found.provider)}"
            return f"{asks} Install that, or {other}."
        case ProblemKind.MISFIT | ProblemKind.MOVED | ProblemKind.DROPPED | ProblemKind.PLUG_IN:
            return _without_a_pin(found)
        case ProblemKind.ABSENT_PACKAGE:
            return f"{asks} Install that."
        case ProblemKind.DAMAGED:
            return reinstall(found.provider, found.overwritten_by)
        case ProblemKind.OTHER_MACHINE:
            return "Install it again with this environment's own Python."
        case ProblemKind.EXECUTABLE_STACK:
            return "Install a later release, or run `patchelf --clear-execstack` on the library."
        case ProblemKind.NOT_ON_SYSTEM if found.lacks_only_the_driver:
            return "Install the GPU's driver. In a container, give the container the GPU."
        case ProblemKind.NOT_ON_SYSTEM if found.provider and found.user:
            return (
                f"Install the {found.user.name} that was built for {party(found.provider)}, "
                f"or a package that has {found.library}."
            )
        case ProblemKind.NOT_ON_SYSTEM:
            return "Install the library, or add its folder to LD_LIBRARY_PATH."
        case ProblemKind.UNDEFINED:
            return "Install another build of the package, or build it again."


def _without_a_pin(found: Diagnosis) -> str:
    user, provider = found.user, found.provider
    assert provider
    if user == provider:
        return reinstall(user, None)
    if not user and not found.is_too_old:
        return f"Install the release of {provider.name} that these packages were built for."
    name = user.name if user and user.is_package else "the module"
    if found.is_too_old:
        newer = provider.name if provider.is_package else found.library
        builds = f"a build of {name}" if user else "builds"
        return f"Install a newer {newer}, or {builds} for this older one."
    if not provider.is_package:
        return f"Install a build of {name} for this {found.library}, or another release of that library."
    return (
        f"Install a build of {name} for {party(provider)}, or build it again against that. "
        "Its declared requirements do not say which version it was built for."
    )


def fix_for_author(found: Diagnosis) -> str:
    if pin := found.pin:
        provider = party(found.provider)
        return (
            f"Its requirement {_wanted(pin)} rules {provider} out. "
            "If it is to work with that version, build it against that."
        )
    return (
        f"Build it against {party(found.provider)}, or make its requirements rule that version out."
    )
