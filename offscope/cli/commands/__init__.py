"""One function for each command. Each imports what it needs, so that none pays for the others."""

from offscope.cli.commands.gate import accept, diff, snapshot
from offscope.cli.commands.kernels import code, extract
from offscope.cli.commands.questions import explain, export_list, history, inspect, runs
from offscope.cli.commands.viewing import demo, view

COMMANDS = {
    "accept": accept,
    "check": diff,
    "code": code,
    "demo": demo,
    "diff": diff,
    "explain": explain,
    "export-list": export_list,
    "extract": extract,
    "history": history,
    "inspect": inspect,
    "runs": runs,
    "snapshot": snapshot,
    "view": view,
}
