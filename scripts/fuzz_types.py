"""Fuzz the DWARF reader and the comparison of types. Needs `pip install atheris`.

Usage: python scripts/fuzz_types.py WORK_FOLDER [libFuzzer flags, such as -max_total_time=600]

An input's first byte chooses a sample, and the rest replaces that sample's debug sections, so that
no time goes on the headers and link tables, which `fuzz.py` covers.
"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

with atheris.instrument_imports(
    include=["offscope.parsers.debug", "offscope.answers.types", "offscope.diff.types"]
):
    from offscope.answers.types.exposure import Exposure
    from offscope.answers.types.layout import Layouts
    from offscope.diff.types.compare import compare_types
    from offscope.diff.types.consumers import Consumer
    from offscope.diff.types.harm import harm_with
    from offscope.parsers.window import ReadError
    from tests.support.types import file_of, members, table_of

CONTENTS = [data for name, data in members("dialects").items() if "/" not in name]
CONTENTS += [data for name, data in members("pairs").items() if "cxx" in name and "/new/" in name]


class Sample:
    def __init__(self, content):
        self.content, self.file = content, file_of(content)
        sections = [section for section in self.file.sections if "debug" in section.name]
        self.start = min((section.offset for section in sections), default=0)
        self.end = max((section.offset + section.size for section in sections), default=0)

    def with_debug(self, content):
        size = self.end - self.start
        middle = content[:size].ljust(size, b"\0")
        return self.content[: self.start] + middle + self.content[self.end :]


SAMPLES = [sample for sample in map(Sample, CONTENTS) if 0 < sample.end - sample.start < 8000]
TABLES = [table_of(sample.content, as_consumer=True) for sample in SAMPLES]


def one(content):
    number = content[0] % len(SAMPLES) if content else 0
    sample, sound = SAMPLES[number], TABLES[number]
    with suppress(ReadError):
        table = table_of(sample.with_debug(content[1:]), as_consumer=True, file=sample.file)
        keys = [export.key for export in sample.file.exports]
        for old, new in ((sound, table), (table, sound)):
            changes = compare_types(old, new, {(key, key): Exposure.OPEN for key in keys})
            consumer = Consumer(old, Layouts(new), {key: key for key in keys})
            for change in changes.signatures + changes.types:
                harm_with(change, [consumer])


if __name__ == "__main__":
    work = Path(sys.argv[1])
    (corpus := work / "corpus").mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(SAMPLES):
        seed = bytes([number]) + sample.content[sample.start : sample.end]
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = ["-timeout=10", "-rss_limit_mb=2048", f"-artifact_prefix={work}/"]
    atheris.Setup([sys.argv[0], str(corpus), *limits, *sys.argv[2:]], one)
    atheris.Fuzz()
