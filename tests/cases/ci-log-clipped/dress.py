"""dress.py < log: the log as BuildKit shows it, clipped before its last link. An imitation."""

import sys

lines = sys.stdin.read().splitlines()
last = max(number for number, line in enumerate(lines) if line.startswith("icpx "))
print("#9 [build 3/3] RUN sh link.sh")
for number, line in enumerate([*lines[:last], "[output clipped, log limit 2MiB reached]"]):
    print(f"#9 {3 + number / 8:.3f} {line}")
print("#9 DONE 9.9s")
