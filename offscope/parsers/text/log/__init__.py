"""Build logs, read for their sycl-post-link runs."""

import re

from offscope.model import Depth, File, Gap
from offscope.names.text import file_text
from offscope.parsers.base import Context
from offscope.parsers.window import Window

CAPTURE = "To capture a usable log, add -v to the link flags and keep stderr"
_WHOLE = "Write the log to a file, and keep that as an artifact"
_LOG_NAME = re.compile(r"(?i)\.(log|out|err)(\.\w+)?$|(^|[^a-z])log([^a-z].*)?$(?<!\.py)(?<!\.md)")


def _may_be_log(data: Window, context: Context) -> bool:
    # An environment holds gigabytes of data files, which a check must not read to their ends.
    if context.depth < Depth.KERNELS and "\0" in file_text(data.peek(4096), "replace"):
        return False
    return data.mentions("sycl-post-link")


def read(data: Window, context: Context) -> File | None:
    # Inside a directory, a script or a manual that shows a link command is no log.
    meant = context.named or bool(_LOG_NAME.search(context.name))
    if not meant and not _may_be_log(data, context):
        return None
    from offscope.parsers.text.log.option_sets import option_sets
    from offscope.parsers.text.log.trace import trace

    log = trace(data)
    cut: tuple[Gap, ...] = ()
    sets, notes, problems = option_sets(log)
    if not meant and not any(s.evidence != "unknown" and s.target != "unknown" for s in sets):
        return None
    # In a directory, a cut log counts if it is of a SYCL build: the link may be in the lost part.
    if log.clipped and (sets or log.offloads or context.named):
        why = f'the log was cut short ("{log.clipped}"), so links may be missing. {_WHOLE}'
        cut = (Gap("options", "truncated", why),)
    elif not sets and not notes and not problems:
        if not context.named or not (log.offloads or _LOG_NAME.search(context.name)):
            return None
        problems = [("unknown", "it shows no device link, so its options are unknown")]
    gaps = tuple(Gap("options", reason, f"{why}. {CAPTURE}") for reason, why in problems)
    return File(path="", format="log", option_sets=tuple(sets), notes=tuple(notes), gaps=cut + gaps)
