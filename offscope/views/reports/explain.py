"""The rules in words, from their declarations."""

from offscope.diff.rules import RULES
from offscope.views.reports.style import Style


def listing(style: Style) -> str:
    column = max(map(len, RULES))
    lines = []
    for _, rule in sorted(RULES.items()):
        severity = style.paint(f"{rule.severity:8}", rule.severity)
        first, *rest = style.wrapped(rule.title, " " * (column + 12))
        lines += [f"{rule.id:{column}}  {severity}  {first.lstrip()}", *rest]
    lines += ["", "`offscope explain RULE` says why one matters and what to do."]
    return "\n".join(lines) + "\n"


def explanation(rule_id: str, style: Style) -> str:
    rule = RULES[rule_id]
    lines = [
        f"{style.paint(rule.id, 'bold')}: {rule.title} ({style.paint(rule.severity, rule.severity)} by default)",
        "",
        "Why it matters",
        *style.wrapped(rule.why, "  "),
        "",
        "What to do",
        *style.wrapped(rule.remedy, "  "),
    ]
    if not rule.about_policy:
        lines += [
            "",
            "To accept it, in offscope.toml",
            "  [[accept]]",
            f'  rule = "{rule.id}"',
            '  subject = "NAME or GLOB"',
            '  reason = "..."',
        ]
    return "\n".join(lines) + "\n"
