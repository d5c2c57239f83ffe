"""Hold `offscope runs` against what a real GPU did. See tests/samples/gpu/mixes.sh."""

import argparse
import json
from collections import Counter
from pathlib import Path

import offscope
from offscope.answers.answers import answers_of, gpu_libraries
from offscope.answers.running.survey import for_these_gpus
from offscope.platforms.gpus.gpu_names import machines_for


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--gpu", required=True)
    parser.add_argument("--driver", required=True)
    arguments = parser.parse_args()
    machines = machines_for([arguments.gpu], arguments.driver)
    tally: Counter[str] = Counter()
    for name, ways in json.loads(arguments.results.read_text())["files"].items():
        libraries = gpu_libraries(answers_of(offscope.load(arguments.folder / name)))
        (answer,) = for_these_gpus(libraries, machines)
        runtime = ways["runtime"]
        for kernel, launch in ({"probe": runtime} if "result" in runtime else runtime).items():
            errors = [r.error for r, kernels in answer.launch.refused.items() if kernel in kernels]
            if kernel not in answer.launch.kernels:
                continue  # No image of the file has the kernel that was launched.
            said = errors[0] if errors else "runs"
            tally[f"{'right' if said == launch['result'] else 'WRONG'}: {launch['result']}"] += 1
            if said != launch["result"]:
                print(f"{name}, {kernel}: offscope says {said}, the GPU {launch['result']}")
    for outcome, count in sorted(tally.items()):
        print(f"{count:5}  {outcome}")


if __name__ == "__main__":
    main()
