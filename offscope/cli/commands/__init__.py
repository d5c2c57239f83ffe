"""The commands. Each is declared above its function, which imports what only it needs.

The help lists them in the order of these modules, and of the declarations in each.
"""

from offscope.cli.commands import manual, questions, reporting, viewing, writing
from offscope.cli.declaration import Command

COMMANDS = {
    declared.name: declared
    for module in (viewing, reporting, questions, writing, manual)
    for declared in vars(module).values()
    if isinstance(declared, Command)
}
DEFAULT = viewing.view
