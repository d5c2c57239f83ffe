"""ocloc's archive of one program for several GPUs. It is one image, with devices as its parts."""

from offscope.model import Image
from offscope.names.text import natural
from offscope.parsers.base import Code, Member
from offscope.parsers.host import ar
from offscope.parsers.window import Window


def headers(data: Window) -> Image:
    return read(data).image


def read(data: Window) -> Code:
    parts = [Member(n, c) for n, c in ar.members(data) if c and not n.startswith("pad_")]
    devices = sorted((part.name for part in parts if part.name != "generic_ir"), key=natural)
    # With the IR, the driver can still compile it for a GPU that is not listed.
    facts = {"generic IR": True} if len(devices) < len(parts) else {}
    return Code(
        Image(model="opencl", target="spir64_gen", devices=tuple(devices), facts=facts), parts
    )
