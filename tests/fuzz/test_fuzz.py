# SPDX-License-Identifier: GPL-2.0-only
"""Run each NAME_fuzz.c: briefly and from a fixed seed, or for KC_FUZZ_MINUTES (`make fuzz`).

Files in seeds/NAME/ start its corpus. An input that fails is left in build/fuzz/.
"""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.lab import built

HERE = Path(__file__).parent
MINUTES = float(os.environ.get("KC_FUZZ_MINUTES", 0))
NAMES = sorted(path.name[:-len("_fuzz.c")] for path in HERE.glob("*_fuzz.c"))
# Compared values include addresses, and reloading goes by the clock: with either, runs differ.
REPEATABLE = ["-seed=1", "-use_cmp=0", "-reload=0"]
# These build a whole target for each input. Fewer and longer inputs reach more in the same time.
BUILDERS = {"cfi", "code", "elf", "go", "hotspot", "python", "v8", "virtual"}
# These start from whole files, which make each run slow.
IMPORTERS = {"bcc", "bpftrace", "jfr", "perf_data", "perf_script"}


def limits(name):
    if MINUTES:
        return [f"-max_total_time={MINUTES * 60:.0f}"]
    if name in BUILDERS:
        return [*REPEATABLE, "-runs=10000", "-len_control=0", "-max_len=64"]
    if name in IMPORTERS:
        return [*REPEATABLE, "-runs=1500"]
    return [*REPEATABLE, "-runs=20000"]


def fuzz(program, corpus):
    return subprocess.run(
        [program, *limits(program.name), "-timeout=60", f"-artifact_prefix={program}-", corpus,
         *HERE.glob(f"seeds/{program.name}")],
        cwd=corpus, capture_output=True, text=True, errors="replace", timeout=MINUTES * 60 + 600)


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """The chosen fuzzers, one at a time on each CPU."""
    names = [item.callspec.params["name"] for item in request.session.items
             if item.path == request.path]
    programs = [Path(built(f"build/fuzz/{name}")) for name in names]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield {program.name: pool.submit(fuzz, program, tmp_path_factory.mktemp(program.name))
               for program in programs}


@pytest.mark.parametrize("name", NAMES)
def test_fuzz(name, runs):
    run = runs[name].result()
    assert run.returncode == 0 and "DONE" in run.stderr, run.stderr[-20000:]
