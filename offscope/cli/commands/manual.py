"""The commands that tell about offscope itself, and read no build."""

from argparse import Namespace

from offscope.cli import console
from offscope.cli.console import UsageError
from offscope.cli.declaration import Flag, command


@command(
    "explain",
    "say why a rule matters and what to do",
    flags=(Flag("rule", nargs="?", metavar="RULE", help="a rule id; with none, the list"),),
)
def explain(arguments: Namespace) -> int:
    from offscope.diff.policy_file import suggestion
    from offscope.diff.rules import RULES
    from offscope.views.reports import explain

    name, style = arguments.rule, console.style_for()
    if name is not None and name not in RULES:
        raise UsageError(
            f'there is no rule "{name}".{suggestion(name, RULES)} `offscope explain` lists them.'
        )
    console.emit(explain.explanation(name, style) if name else explain.listing(style))
    return 0
