"""Run programs on libraries whose types were changed at random, and count how the verdicts agree.

python scripts/type_trials.py 1000
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.trials import LABELS, types

if types.MISSING:
    sys.exit(types.MISSING)
counts = Counter()
with tempfile.TemporaryDirectory() as scratch:
    for seed in range(*map(int, sys.argv[1:])):
        ran, said, edits = types.trial(seed, Path(scratch))
        counts[LABELS[ran, said]] += 1
        if said != (None if ran else "breaking"):
            print(f"seed {seed}: {LABELS[ran, said]}: {', '.join(edits)}", flush=True)
print(*(f"{count:5} {label}" for label, count in counts.most_common()), sep="\n")
