"""Random C interfaces, changed at random. A program built for the old one runs on the new library."""

import copy
import random
import shutil
import subprocess
import sys

import offscope
from tests.trials.types import edits, interface, sources

MISSING = None if sys.platform == "linux" and shutil.which("gcc") else "needs gcc on Linux"
SEVERITIES = ("breaking", "warning")


def trial(seed, scratch, compiler="gcc"):
    """(whether the old program runs on the new library, offscope's worst severity, the edits)."""
    chance = random.Random(seed)
    old = interface.invent(chance)
    new = copy.deepcopy(old)
    made = edits.apply(chance, new)
    flags = [chance.choice(["-O0", "-O2"]), f"-gdwarf-{chance.randint(2, 5)}", "-w"]
    for side, version in (("old", old), ("new", new)):
        (folder := scratch / side).mkdir(exist_ok=True)
        (folder / "lib.h").write_text(sources.header(version))
        (folder / "lib.c").write_text(sources.library(version))
        link = ["-shared", "-fPIC", "-Wl,-soname,libtrial.so", "-o", "libtrial.so"]
        subprocess.run([compiler, *flags, *link, "lib.c"], cwd=folder, check=True)
    (scratch / "old/use.c").write_text(sources.program(old))
    command = [compiler, *flags, "use.c", "libtrial.so", "-o", "../use"]
    subprocess.run(command, cwd=scratch / "old", check=True)

    def runs(side):
        environment = {"LD_LIBRARY_PATH": str(scratch / side)}
        done = subprocess.run(scratch / "use", env=environment, capture_output=True, timeout=20)
        return done.returncode == 0

    assert runs("old"), f"seed {seed}: the program did not run to begin with"
    findings = offscope.compare(scratch / "old/libtrial.so", scratch / "new/libtrial.so").findings
    said = {finding.severity for finding in findings}
    return runs("new"), next((severity for severity in SEVERITIES if severity in said), None), made
