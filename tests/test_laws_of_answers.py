"""`diff`, `check`, `runs` and the summary read the same answers, so they must agree on every input."""

import random
import shlex
from functools import cache
from glob import glob

import pytest
from msgspec.structs import replace

import offscope
from offscope.answers.answers import answers_of, gpu_libraries
from offscope.answers.running.survey import for_these_gpus
from offscope.diff.engine import analyse
from offscope.model import Import
from offscope.names.paths import without_release, without_tags, without_version
from offscope.platforms.gpus.launch import Machine, Verdict
from offscope.platforms.knowledge.gpus import Vendor, all_gpus
from offscope.views.comparison import comparison
from offscope.views.wording.summary import Question, Room, summary
from tests import test_cases
from tests.diff.test_engine import ROWS
from tests.support import records, samples
from tests.support.spread import spread
from tests.support.verdicts import built

GPU_RULES = ("target.removed", "kernel.target-lost", "file.removed")
# The rules of `check` whose findings a module keeps until it is mended.
LASTING_RULES = ("consumer.broken", "load.condition", "package.promise", "target.empty")
TARGETS = "sm_60 sm_75 sm_80 sm_86 sm_90 sm_90a compute_75 compute_90 gfx906 gfx90a gfx1100".split()


def random_device_build(chance):
    """A library with side files, and a set of files of which a program loads one."""

    def images(**fields):
        found = []
        for unit in range(chance.randint(1, 2)):
            for target in chance.sample(TARGETS, chance.randint(1, 4)):
                kernels = chance.sample("abc", chance.randint(2, 3))
                found.append(records.image(target, *kernels, unit=unit, **fields))
        return tuple(found)

    files = [records.so(path="lib/libblas.so", images=images())]
    files += [
        records.other(f"lib/blas/TensileLibrary_lazy_{target}.dat")
        for target in ("gfx906", "gfx90a", "gfx1100")
        if chance.random() < 0.6
    ]
    for number in (80, 90):
        loose = records.so(path=f"k.sm_{number}.fatbin", images=images(), type=None, soname=None)
        files.append(replace(loose, format="cuda-fatbin"))
    return files


def random_pair(seed):
    """Each file is kept or made anew, so that a change in one meets others that stayed."""
    chance = random.Random(seed)
    old, other = random_device_build(chance), random_device_build(chance)
    kept = {file.path: file for file in old if chance.random() < 0.5}
    return built(old), built([kept.get(file.path, file) for file in other])


@cache
def loaded(path):
    return offscope.load(path)


def case_pairs():
    """The cases that compare two paths and need nothing else."""
    for case in test_cases.RUNS:
        command, *paths = shlex.split(case["args"].partition(" --")[0])
        if command == "diff":
            yield case["case"], *paths


def sides(kind, item, tmp_path):
    if kind == "sample":
        return tuple(map(loaded, item))
    if kind == "row":
        return built(item[0]), built(item[1])
    if kind == "random":
        return random_pair(item)
    name, *paths = item
    top = test_cases.CASES
    if not (top / name).is_dir():
        top = test_cases.unpack(name, tmp_path)
    return tuple(offscope.load(min(glob(str(top / name / path)))) for path in paths)


INPUTS = [("sample", pair) for pair in samples.PAIRS]
INPUTS += [("row", row) for _, row in ROWS if row[0] is not None]
INPUTS += [("case", case) for case in dict.fromkeys(case_pairs())]
INPUTS += [("random", seed) for seed in range(150)]


@pytest.mark.parametrize(("kind", "item"), spread(INPUTS, one_in=12))
def test_the_commands_agree(kind, item, tmp_path):
    old, new = sides(kind, item, tmp_path)
    report = analyse(old, new)
    result = comparison(report)
    no_summary_line_contradicts_a_finding(report, result)
    # A gap or an older snapshot forbids claims, which a build that is checked alone may still make.
    if not result.gaps and old.records == new.records and old.records:
        diff_reports_what_only_the_new_check_finds(old, new, result)
        diff_breaks_a_gpu_where_runs_does(old, new, result)


def lasting_changes(result):
    return {
        (
            finding.rule,
            without_version(change.file.rpartition("/")[2]),
            without_tags(change.subject),
        )
        for finding in result.findings
        if finding.rule in LASTING_RULES and finding.severity != "info"
        for change in finding.changes
    }


def diff_reports_what_only_the_new_check_finds(old, new, result):
    before, after = (lasting_changes(comparison(analyse(None, build))) for build in (old, new))
    known = {(rule, subject) for rule, _, subject in before}  # A file may have been renamed.
    # With the old build at hand, a missing library is reported by the imports that it supplied.
    reported = {(rule, file) for rule, file, _ in lasting_changes(result)}
    fresh = {(rule, file) for rule, file, subject in after if (rule, subject) not in known}
    assert fresh <= reported


def runs(build):
    """By library and GPU, what `offscope runs --gpu` says."""
    gpus = [gpu for gpu in all_gpus() if gpu.counts]
    gpus += [replace(gpu, features=("xnack+",)) for gpu in gpus if gpu.vendor is Vendor.AMD]
    machines = {gpu.full_target: Machine(gpu) for gpu in gpus}
    libraries = gpu_libraries(answers_of(build))
    return {
        ("" if build.single else without_version(answer.file.path), answer.name): answer
        for library in libraries
        for answer in for_these_gpus([library], machines)
    }


def diff_breaks_a_gpu_where_runs_does(old, new, result):
    before, after = runs(old), runs(new)
    if not before or {path for path, _ in before} != {path for path, _ in after}:
        return  # A library came or went, which is a finding of another kind.
    stopped, short = set(), set()
    kernels = {library.file.path: library.kernel_keys for library in gpu_libraries(answers_of(new))}
    for key, was in before.items():
        now = after[key]
        if was.launch.with_code and now.verdict is Verdict.FAILS and not now.launch.with_code:
            stopped.add(key)
        if (was.launch.with_code - now.launch.with_code) & kernels[now.file.path]:
            short.add(key)
    rules = {finding.rule for finding in result.findings if finding.severity == "breaking"}
    if stopped:
        assert rules.intersection((*GPU_RULES, "file.identity")), stopped
    certain = {key for key in short if after[key].refusal and after[key].refusal.certain}
    if certain and "kernel.renamed" not in {finding.rule for finding in result.findings}:
        assert rules.intersection((*GPU_RULES, "file.identity")), certain
    if "kernel.target-lost" in rules or gpus_named_as_lost(result):
        assert stopped or short or not any(kernels.values())


def gpus_named_as_lost(result):
    """Code for a CPU or an FPGA is no business of `runs`, and its finding names no GPU."""
    findings = (
        f for f in result.findings if (f.rule, f.severity) == ("target.removed", "breaking")
    )
    return any(change.detail for finding in findings for change in finding.changes)


def no_summary_line_contradicts_a_finding(report, result):
    lines = {question: " ".join(text) for question, text in summary(report, Room(400)).items()}
    heard = {finding.rule for finding in result.findings if finding.severity != "info"}
    changes = [(f.rule, change) for f in result.findings for change in f.changes]
    came_or_went = {rule for rule, change in changes if None in (change.old, change.new)}
    if heard & {"consumer.broken", "load.condition", "package.promise"}:
        assert "no new problem" not in lines.get(Question.LOADING, "")
    if gpus_named_as_lost(result) or heard & {"kernel.stub", "driver.raised"}:
        assert "as before" not in lines.get(Question.GPUS, "")
    if "lost" in lines.get(Question.GPUS, ""):
        assert heard.intersection(GPU_RULES)
    gone = [pair.old for pair in report.pairs if not pair.new.path]
    if came_or_went & {"export.removed", "export.added"} or any(file.exports for file in gone):
        assert "no name was added or removed" not in lines.get(Question.EXPORTS, "")
    if any(rule == "kernel.code" for rule, _ in changes):
        assert "the same code" not in lines.get(Question.KERNELS, "")
    for entry in result.not_checked:
        # An environment's summary does not repeat a library that a finding names.
        is_told = report.environment and {*entry.names} <= {c.subject for _, c in changes}
        if entry.part == "libraries" and lines and not is_told:
            assert "not seen: " in lines[Question.LOADING]


WHEEL_TAGS = (
    "cp311-cp311-manylinux_2_17_x86_64",
    "cp312-cp312-manylinux_2_17_x86_64",
    "cp312-cp312-musllinux_1_2_x86_64",
    "cp312-cp312-manylinux_2_17_aarch64",
)


def random_wheel(chance, tag):
    """An extension, and perhaps the library that it needs."""
    machine = "arm64" if tag.endswith("aarch64") else "x86_64"
    glibc = Import("memcpy", "libc.so.6", chance.choice(["GLIBC_2.14", "GLIBC_2.28"]))
    extension = records.so(
        "PyInit__e",
        path="k/_e.so",
        machine=machine,
        needed=("libk.so.1", "libc.so.6"),
        imports=(Import("k_f"), glibc),
        runpath="$ORIGIN",
    )
    names = chance.sample(["k_f", "k_g", "k_h"], chance.randint(1, 3))
    library = records.so(*names, path="k/libk.so.1", machine=machine)
    return records.wheel(tag, extension, library)


def folder_of(wheels, version):
    files, packages = [], []
    for tag, wheel in wheels.items():
        root = f"k-{version}-{tag}.whl/"
        files += [replace(file, path=root + file.path) for file in wheel["files"]]
        packages += [replace(package, root=root) for package in wheel["packages"]]
    return built({"files": files, "packages": packages})


def changes_of(result, tag=""):
    return sorted(
        (finding.rule, finding.severity, change.subject)
        for finding in result.findings
        for change in finding.changes
        if tag in change.file and without_release(change.file) != "k.whl"
    )


@pytest.mark.parametrize("seed", spread(range(40), one_in=5))
def test_a_folder_of_wheels_gives_each_wheel_the_findings_that_it_gets_alone(seed):
    chance = random.Random(seed)
    old, new = ({tag: random_wheel(chance, tag) for tag in WHEEL_TAGS} for _ in range(2))
    together = comparison(analyse(folder_of(old, "1.0"), folder_of(new, "1.1")))
    checked = comparison(analyse(None, folder_of(new, "1.1")))
    for tag in WHEEL_TAGS:
        before, after = built(old[tag]), built(new[tag])
        assert changes_of(together, tag) == changes_of(comparison(analyse(before, after)))
        assert changes_of(checked, tag) == changes_of(comparison(analyse(None, after)))
