"""Run seeded packages under a real loader, and count how the model's answers agree with it.

python scripts/loader_trials.py elf 1000
python scripts/loader_trials.py windows 200
"""

import importlib
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.trials import LABELS
from tests.trials.packages import trial

platform = importlib.import_module(f"tests.trials.{sys.argv[1]}")
if platform.MISSING:
    sys.exit(platform.MISSING)
counts = Counter()
with tempfile.TemporaryDirectory() as scratch:
    for seed in range(*map(int, sys.argv[2:])):
        ran, said, changes = trial(platform, seed, Path(scratch))
        counts[LABELS[ran, said]] += 1
        if said != (None if ran else "breaking"):
            print(f"seed {seed}: {LABELS[ran, said]}: {', '.join(changes)}", flush=True)
print(*(f"{count:5} {label}" for label, count in counts.most_common()), sep="\n")
